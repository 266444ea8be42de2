--TEST--
A PerTask property starts as the spawner's, and nobody else sees its changes
--FILE--
<?php
use Phaenon\Concurrent\PerTask;
use Phaenon\Concurrent\Scope;

ini_set('phaenon.per_task', 'Legacy::$tenant, \Legacy::$depth $current_user $unborn');

final class Context
{
    public const START = 'start';
    #[PerTask] public static string $phase = self::START;
    #[PerTask] public array $tags = [];
    #[PerTask] public ?object $held = null;
    #[PerTask] public int $count = 0;
    public int $shared = 0;

    public function __construct(#[PerTask] public string $user = 'nobody')
    {
        $this->tags[] = 'made';
    }
}

class Legacy
{
    public static $depth = 0;
    private $tenant = 'none';

    public function tenant($new = null)
    {
        return $this->tenant = $new ?? $this->tenant;
    }
}

function show(string $what, mixed $value): void
{
    echo $what, ': ', json_encode($value), "\n";
}

$context = new Context();
$legacy = new class extends Legacy {
};
$current_user = 'root';
show('each its own', Scope::map(['a', 'b'], function (string $name) use ($context, $legacy) {
    global $current_user, $unborn;
    $before = [$context->user, Context::$phase, $legacy->tenant(), $current_user, $unborn];
    $context->user = Context::$phase = $current_user = $unborn = $legacy->tenant($name);
    $context->tags[] = $name;
    $context->count++;
    $context->shared++;
    Legacy::$depth++;
    usleep(1000);
    $after = [$context->user, Context::$phase, $legacy->tenant(), $GLOBALS['current_user'], $unborn];
    return implode(' ', [...$before, '/', ...$after, ...$context->tags, $context->count, Legacy::$depth]);
}));
show('afterwards', [$context, Context::$phase, $legacy->tenant(), $current_user, isset($unborn), Legacy::$depth]);

show('as at the spawn', Scope::run(function () use ($context) {
    $alias = &$context->count;
    $tasks = [];
    foreach ([1, 2, 3] as $alias) {
        $context->user = Context::$phase = "v$alias";
        $tasks[] = Scope::spawn(fn () => $context->user . Context::$phase . $context->count++);
    }
    return [Scope::all($tasks), $context->count];
}));
show("the body's stay", [$context->user, Context::$phase, $context->count]);

show('grandchildren', Scope::map(['a', 'b'], function (string $name) use ($context) {
    $context->user = $name;
    return [Scope::map([1, 2], fn ($n) => $context->user .= $n), $context->user];
}));

$makers = [
    'new' => fn () => new Context('first'),
    'clone' => fn () => clone $context,
    'unserialize' => fn () => unserialize(serialize([new Context('stored')]))[0],
    'reflection' => fn () => (new ReflectionClass(Context::class))->newInstance('reflected'),
];
foreach ($makers as $how => $make) {
    $made = null;
    show("made in a task by $how", Scope::map(['a', 'b'], function (string $name) use (&$made, $make) {
        $before = ($made ??= $make())->user;
        $made->user = $name;
        usleep(1000);
        return "$before $made->user";
    }) + [2 => $made->user]);
}

show('a class that a task declares', Scope::map(['a', 'b'], function (string $name) {
    class_exists('Late') || eval('class Late { #[Phaenon\Concurrent\PerTask] static $user = Context::START; }');
    [$before, Late::$user] = [Late::$user, $name];
    usleep(1000);
    return "$before " . Late::$user;
}) + [2 => Late::$user]);

show('the whole object', Scope::map(['a'], function (string $name) use ($context) {
    $context->user = $name;
    usleep(1000);
    $seen = [json_decode(json_encode($context))->user, ((array) $context)['user'], get_object_vars($context)['user']];
    usleep(1000);
    $seen[] = $context == clone $context && str_contains(print_r($context, true), '[user] => a');
    usleep(1000);
    unset($context->user);
    usleep(1000);
    return [...$seen, isset($context->user), (new Fiber(fn () => Fiber::suspend($context->count)))->start()];
}) + [1 => $context->user]);

try {
    Scope::map([1], fn () => $context->count = 'text');
} catch (TypeError $error) {
    show('types hold', $error->getMessage());
}

Scope::map([1, 2], function () use ($context) {
    $weak = WeakReference::create($context->held = new stdClass());
    usleep(1000);
    $context->held = null;
    $cycle = new Context();
    $weakCycle = WeakReference::create($cycle->held = $cycle);
    usleep(1000);
    unset($cycle);
    gc_collect_cycles();
    show('freed at once, and in a cycle', [$weak->get(), $weakCycle->get()]);
});
?>
--EXPECT--
each its own: ["nobody start none root  \/ a a a a a made a 1 1","nobody start none root  \/ b b b b b made b 1 1"]
afterwards: [{"tags":["made"],"held":null,"count":0,"shared":2,"user":"nobody"},"start","none","root",false,0]
as at the spawn: [["v1v11","v2v22","v3v33"],3]
the body's stay: ["v3","v3",3]
grandchildren: [[["a1","a2"],"a"],[["b1","b2"],"b"]]
made in a task by new: ["first a","first b","first"]
made in a task by clone: ["v3 a","v3 b","v3"]
made in a task by unserialize: ["stored a","stored b","stored"]
made in a task by reflection: ["reflected a","reflected b","reflected"]
a class that a task declares: ["start a","start b","start"]
the whole object: [["a","a","a",true,false,3],"v3"]
types hold: "Cannot assign string to property Context::$count of type int"
freed at once, and in a cycle: [null,null]
freed at once, and in a cycle: [null,null]
