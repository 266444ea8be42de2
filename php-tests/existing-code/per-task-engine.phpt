--TEST--
PerTask properties hold where PHP reads a slot unasked, runs a destructor, or makes an object without new
--EXTENSIONS--
pdo_sqlite
--FILE--
<?php
use Phaenon\Concurrent\PerTask;
use Phaenon\Concurrent\Scope;
use Phaenon\Internal\Tasks;

require __DIR__ . '/../support/plain.php';
require __DIR__ . '/../support/isolated.php';

class Context implements IteratorAggregate
{
    #[PerTask] public static $tenant = 'none';
    public $first;
    #[PerTask] public string $user = 'nobody';
    #[PerTask] public int $id;
    #[PerTask] public $held;

    public function set($user)
    {
        $this->user = $user;
    }

    public function getIterator(): Iterator
    {
        return @new ArrayIterator($this);
    }
}

class Slow implements JsonSerializable
{
    public function __toString()
    {
        Scope::map([1], fn () => usleep(1000));
        return 'slow';
    }

    public function jsonSerialize(): mixed
    {
        return "$this";
    }
}

$context = new Context();
show('a conversion that waits', Scope::map(['a', 'b'], function ($name) use ($context) {
    $context->user = $name;
    $context->user .= new Slow();
    $appended = $context->user;
    $context->set(new Slow());
    return [$appended, $context->user];
}));
$context->first = new Slow();
show('a member that waits', Scope::map([1, 2], fn () => json_decode(json_encode($context), true)['user']));
$context->first = null;
show('one has initialised it', Scope::map([1, 2], function ($n) use ($context) {
    $n === 1 && $context->id = 1;
    return isset(unserialize(serialize($context))->id);
}));
$iterate = fn ($name) => [$context->set($name), usleep(1), iterator_to_array($context)][2]['user'];
show('iterated', Scope::map(['a', 'b'], $iterate));

class Magic
{
    #[PerTask] public int $id;

    public function __set($name, $value)
    {
        echo "not to be called\n";
    }
}
$magic = new Magic();
show('not unset', Scope::map([1, 2], fn ($n) => [$magic->id = $n, $magic->id][1]));

class Tags
{
    #[PerTask] public array $all = [];

    public function __construct()
    {
        array_push($this->all, 'a');
        $this->all[] = 'b';
    }
}
show('a constructor takes a reference', Scope::map([1], fn () => new Tags())[0]->all);

class Guard
{
    public function __destruct()
    {
        show('a destructor sees', Context::$tenant);
        Context::$tenant = 'destructor';
    }
}
Scope::map(['a'], fn ($name) => [Context::$tenant = $name, $context->held = new Guard()][0]);
show('and leaves', Context::$tenant);

Scope::map([1], function () {
    for ($count = 0, $head = null; $count < 10_000; $count++) {
        [$link, $link->held] = [new Context(), $head];
        $head = $link;
    }
    usleep(1);
});

class Redeclared extends Context
{
    public int $id = 1;
}
[$child, $other] = [new Redeclared(), new Magic()];
show('declared again', Scope::map([2], function ($n) use ($child, $other) {
    $alias = &$child->id;
    $other->id = &$alias;
    usleep(1);
    $alias = $n;
    return $child->id;
}));

$row = (new PDO('sqlite::memory:'))->query("select 'x' as user")->fetchObject(Context::class);
show('fetched', Scope::map(['a', 'b'], fn ($name) => [$row->set($name), usleep(1), $row->user][2]));

// Often enough for the JIT.
$often = fn ($task) => array_unique(Scope::map(range(1, 300), $task));
show('an alias', $often(function () use ($context) {
    $alias = &$context->user;
    usleep(1);
    $context->set('new');
    return $alias;
}));
class Bag
{
    #[PerTask] private array $items = [];

    public function __construct()
    {
        $this->items['made'] = 'made';
    }

    public function get($key)
    {
        return $this->items[$key] ?? null;
    }

    public function set($key)
    {
        $this->items[$key] = $key;
    }
}
$bag = Scope::map([1], fn () => new Bag())[0];
class Promoted
{
    public function __construct(#[PerTask] public $user)
    {
    }
}
show('just made', $often(fn () => (new Promoted('made'))->user ?? 'unset'));
show('quiet reads', $often(fn ($n) => (new Bag())->get('made') . $bag->get('made') . $bag->set($n) . usleep(1)
    . ($bag->get($n) - $n) . $bag->get($n + 1) . ($context->user ?? 'unset')));
show('shared', $often(function () use ($context) {
    Tasks::share($context, ['user']);
    Scope::map([1], fn () => $context->set('child'));
    return $context->user;
}));

$page = function () {
    Context::$tenant = 'page';
    register_shutdown_function(fn () => print(Context::$tenant));
};
isolate_together($page, $page);
?>
--EXPECT--
a conversion that waits: [["aslow","slow"],["bslow","slow"]]
a member that waits: ["nobody","nobody"]
one has initialised it: [true,false]
iterated: ["a","b"]
not unset: [1,2]
a constructor takes a reference: ["a","b"]
a destructor sees: a
and leaves: none
declared again: [2]
fetched: ["a","b"]
an alias: ["new"]
just made: ["made"]
quiet reads: ["mademade0nobody"]
shared: ["child"]
200 [page] null
200 [page] null
