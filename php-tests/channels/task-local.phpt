--TEST--
A task-local value is inherited at the spawn, and seen by no sibling
--FILE--
<?php
use Phaenon\Concurrent\Scope;
use Phaenon\Concurrent\TaskLocal;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

[$id, $other] = [new TaskLocal('none'), new TaskLocal()];
$late = fn () => Scope::sleep(0.001) ?? $id->get();

report('outside a scope', fn () => [
    $id->with(1, fn () => [$id->get(), $id->with(null, $id->get(...)), $id->get(), $other->get()]),
    $id->get(),
]);
report('siblings', fn () => Scope::map([1, 2], fn ($value) => [$id->with($value, $late), $id->get()]));
report('from outside', fn () => $id->with('outer', fn () => Scope::map([1], fn () => Scope::first([$late]))));
report('a task outlives the binding', fn () => Scope::run(function () use ($id, $late) {
    $task = $id->with('at the spawn', fn () => Scope::spawn($late));
    return [$id->with('later', $task->await(...)), Scope::spawn($late)->await()];
}));
report('after a failure', fn () => [caught(fn () => $id->with(1, fn () => throw new Error()))::class, $id->get()]);
report('a suspended Fiber keeps its own', function () use ($id) {
    $fiber = new Fiber(fn () => $id->with('fiber', fn () => Fiber::suspend() ?? $id->get()));
    $fiber->start();
    return [$id->get(), $fiber->resume() ?? $fiber->getReturn()];
});

$weak = WeakReference::create($value = new stdClass());
$id->with($value, fn () => Scope::map([1, 2], $late));
unset($value);
report('the value is released', $weak->get(...));
?>
--EXPECT--
outside a scope: [[1,null,1,null],"none"]
siblings: [[1,"none"],[2,"none"]]
from outside: ["outer"]
a task outlives the binding: ["at the spawn","none"]
after a failure: ["Error","none"]
a suspended Fiber keeps its own: ["none","fiber"]
the value is released: null
