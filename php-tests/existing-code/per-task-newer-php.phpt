--TEST--
PerTask properties work with hooks, asymmetric visibility and lazy objects
--SKIPIF--
<?php PHP_VERSION_ID >= 80400 || die('skip needs PHP 8.4'); ?>
--FILE--
<?php
use Phaenon\Concurrent\PerTask;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/plain.php';

eval('class Hooked
{
    #[Phaenon\Concurrent\PerTask] public string $user = "nobody" {
        get => ucfirst($this->user);
        set => trim($value);
    }
    #[Phaenon\Concurrent\PerTask] public private(set) int $count = 0;
    public string $greeting { get => "Hello $this->user"; }

    public function count() { return ++$this->count; }
}');

class Service
{
    #[PerTask] public string $user;
    public int $shared = 0;

    public function __construct()
    {
        $this->user = 'nobody';
    }
}

$inTurns = fn ($object) => [...Scope::map(['a', 'b', null], function ($name) use ($object) {
    $name && $object->user = $name;
    usleep(1000);
    return $object->user;
}), $object->user];

$hooked = new Hooked();
show('hooks', $inTurns($hooked));
$encode = fn ($name) => [$hooked->user = $name, $hooked->count(), usleep(1), json_encode($hooked)][3];
show('again', Scope::map([' a ', ' b '], $encode));
show('foreach', Scope::map([1], function () use ($hooked) {
    foreach ($hooked as $name => $value) {
        $seen[$name] = [usleep(1), $value][1];
    }
    return $seen;
}));

$class = new ReflectionClass(Service::class);
$ghost = fn () => $class->newLazyGhost(fn ($service) => $service->__construct());
$proxy = fn () => $class->newLazyProxy(fn () => new Service());
foreach (['ghost' => $ghost, 'proxy' => $proxy] as $kind => $make) {
    show($kind, $inTurns($make()));
    show('made in a task', $inTurns(Scope::map([1], $make)[0]));
    $lazy = $make();
    Scope::map([1], fn () => $lazy->shared++);
    show('woken by another property', $inTurns($lazy));
    show('cloned', $inTurns(clone $make()));
}
$service = new Service();
Scope::map([1], fn () => $class->resetAsLazyGhost($service, fn ($service) => $service->__construct()));
show('reset', $inTurns($service));
?>
--EXPECT--
hooks: ["A","B","Nobody","Nobody"]
again: ["{\"user\":\"A\",\"count\":1,\"greeting\":\"Hello A\"}","{\"user\":\"B\",\"count\":1,\"greeting\":\"Hello B\"}"]
foreach: [{"user":"Nobody","count":0,"greeting":"Hello Nobody"}]
ghost: ["a","b","nobody","nobody"]
made in a task: ["a","b","nobody","nobody"]
woken by another property: ["a","b","nobody","nobody"]
cloned: ["a","b","nobody","nobody"]
proxy: ["a","b","nobody","nobody"]
made in a task: ["a","b","nobody","nobody"]
woken by another property: ["a","b","nobody","nobody"]
cloned: ["a","b","nobody","nobody"]
reset: ["a","b","nobody","nobody"]
