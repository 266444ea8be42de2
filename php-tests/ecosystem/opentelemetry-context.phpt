--TEST--
OpenTelemetry's contexts in tasks, in the application's Fibers, and in its own storage
--SKIPIF--
<?php
require __DIR__ . '/../support/telemetry.php';
loadSdk('OpenTelemetry');
needs(['curl', 'pcntl']);
?>
--INI--
zend.assertions=1
--FILE--
<?php
use OpenTelemetry\Context\Context;
use OpenTelemetry\Context\ContextInterface;
use OpenTelemetry\Context\ContextStorage;
use OpenTelemetry\Context\ContextStorageInterface;
use OpenTelemetry\Context\ContextStorageScopeInterface;
use OpenTelemetry\Context\ExecutionContextAwareInterface;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/telemetry.php';
require __DIR__ . '/../support/isolated.php';
loadSdk('OpenTelemetry');

$key = Context::createKey('name');
$name = fn () => Context::getCurrent()->get($key);
$with = function ($value, $code) use ($key) {
    $scope = Context::getRoot()->with($key, $value)->activate();
    try {
        return $code();
    } finally {
        $scope->detach();
    }
};
$inFiber = function ($code) {
    ($fiber = new Fiber($code))->start();
    return $fiber->getReturn();
};
$later = fn () => [others(), $name()][1];
$siblings = fn () => Scope::map(['a', 'b'], fn ($own) => [$name(), $with($own, $later), $name()]);
$fibers = fn () => $with('main', function () use ($inFiber, $name, $with) {
    [$value, $warnings] = outcome(fn () => [$inFiber($name), $inFiber(fn () => $with('own', $name))]);
    return [$value, count($warnings)];
});

$natively = $fibers();
show('siblings', $with('main', $siblings));
show('Fibers as natively', [$fibers() === $natively, $natively[1] > 0]);
show("a task's Fiber", together(fn () => [$inFiber(fn () => $with('own', $later)), $name()]));
show('opened in a Fiber', $inFiber(fn () => $with('fiber', $siblings)));
show('in one that has attached nothing', $with('main', fn () => $inFiber($siblings)));

show('what is inherited is not offered', $with('main', fn () => together(fn () => [
    Context::storage()->scope(),
    $with('own', fn () => Context::storage()->scope()->context()->get($key)),
    Context::storage()->scope(),
])));

Scope::map([1, 2], fn () => Context::storage()->attach(Context::getRoot()->with($key, 'left')) && others());
show('left attached', [Scope::map([1, 2], $name), $name()]);

$page = fn ($own) => function () use ($own, $key, $name) {
    echo $name();
    Context::storage()->attach(Context::getRoot()->with($key, $own));
    register_shutdown_function(fn () => print " {$name()}");
    Scope::spawn(fn () => [others(), print " {$name()}"]);
};
$with('worker', fn () => isolate_together($page('a'), $page('b')));

$measure = function () use ($with, $siblings) {
    array_map(fn () => $with('main', $siblings), range(1, 50));
    gc_collect_cycles();
    return memory_get_usage();
};
$measure();
show('leaks', $measure() - $measure());

Context::setStorage(new ContextStorage());
show('a storage that ignores Fibers', $with('main', fn () => [
    $siblings(),
    $inFiber($name),
    together(fn () => $with('task', fn () => $inFiber($name))),
]));

Context::setStorage($own = new class implements ContextStorageInterface, ExecutionContextAwareInterface {
    public $calls = 0;

    public function current(): ContextInterface
    {
        $this->calls++;
        return Context::getRoot();
    }

    public function scope(): ?ContextStorageScopeInterface
    {
        return null;
    }

    public function attach(ContextInterface $context): ContextStorageScopeInterface
    {
        throw new LogicException();
    }

    public function fork($id): void
    {
    }

    public function switch($id): void
    {
    }

    public function destroy($id): void
    {
    }
});
show("the application's own", [Scope::map([1, 2], $name), Context::storage() === $own, $own->calls]);
?>
--EXPECT--
siblings: [["main","a","main"],["main","b","main"]]
Fibers as natively: [true,true]
a task's Fiber: [["own",null]]
opened in a Fiber: [["fiber","a","fiber"],["fiber","b","fiber"]]
in one that has attached nothing: [["main","a","main"],["main","b","main"]]
what is inherited is not offered: [[null,"own",null]]
left attached: [[null,null],null]
200 [worker a a] null
200 [worker b b] null
leaks: 0
a storage that ignores Fibers: [[["main","a","main"],["main","b","main"]],"main",["task"]]
the application's own: [[null,null],true,2]
