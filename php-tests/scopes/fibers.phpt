--TEST--
Tasks are real Fibers, and nothing that one leaves behind reaches the next
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

report('distinct while alive', fn () => count(array_unique(Scope::map([1, 2, 3], function () {
    $fiber = Fiber::getCurrent();
    Scope::sleep(0);
    return $fiber === Fiber::getCurrent() && $fiber->isRunning() ? spl_object_id($fiber) : null;
}))));

$locals = new WeakMap();
report('fiber-keyed WeakMap', fn () => Scope::map(range(1, 4), function ($i) use ($locals) {
    $inherited = $locals[Fiber::getCurrent()] ?? null;
    $locals[Fiber::getCurrent()] = "secret of $i";
    Scope::sleep(0);
    return $inherited;
}, 1));
report('entries left', fn () => count($locals));

$storage = new SplObjectStorage();
report('fiber kept by its task', fn () => Scope::map(range(1, 3), function () use ($storage) {
    $inherited = isset($storage[Fiber::getCurrent()]);
    $storage[Fiber::getCurrent()] = true;
    return $inherited;
}, 1));

$weak = null;
report('weak reference', function () use (&$weak) {
    return Scope::map(range(1, 3), function () use (&$weak) {
        $inherited = $weak?->get() === Fiber::getCurrent();
        $weak = WeakReference::create(Fiber::getCurrent());
        return $inherited;
    }, 1);
});

report('the @ operator stays in its task', fn () => Scope::run(fn () => Scope::all([
    Scope::spawn(fn () => @later(2, 'silenced')()),
    Scope::spawn(fn () => error_reporting() === E_ALL),
])));

$witness = new class {
    public function __destruct()
    {
        echo "captured object freed\n";
    }
};
Scope::run(function () use (&$witness) {
    $future = Scope::spawn(fn () => $witness !== null);
    $witness = null;
    $future->await();
    Scope::sleep(0);
    echo "future still held\n";
});

$result = WeakReference::create(Scope::run(fn () => Scope::spawn(fn () => new stdClass())->await()));
Scope::sleep(0.001); // Revolt keeps the last awaited value until its next turn.
report('result freed', fn () => $result->get() === null);

$depth = function (int $n) use (&$depth) {
    return $n === 0 ? later(1, 0)() : array_map($depth, [$n - 1])[0] + 1;
};
report('deep stacks', fn () => Scope::map([200, 200], $depth));
?>
--EXPECT--
distinct while alive: 3
fiber-keyed WeakMap: [null,null,null,null]
entries left: 0
fiber kept by its task: [false,false,false]
weak reference: [false,false,false]
the @ operator stays in its task: ["silenced",true]
captured object freed
future still held
result freed: true
deep stacks: [200,200]
