--TEST--
all() returns results under their keys in input order, under the ambient cancellation
--FILE--
<?php
use Amp\DeferredCancellation;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

Scope::run(function () {
    outcome('list', fn () => Scope::all([Scope::spawn(after(3, 'a')), Scope::spawn(after(0, 'b'))]));
    outcome('keys', fn () => Scope::all(tasks: ['z' => Scope::spawn(after(2, 1)), 7 => Scope::spawn(after(1, 2))]));
    outcome('empty', fn () => Scope::all([]));
    $future = Scope::spawn(after(1, 'x'));
    outcome('one future twice', fn () => Scope::all([$future, $future, $future->map(strtoupper(...))]));
    outcome('generator', fn () => Scope::all((function () {
        yield 'slow' => Scope::spawn(after(3, 1));
        Scope::sleep(0);
        yield 'fast' => Scope::spawn(after(0, 2));
    })()));
    outcome('iterator', fn () => Scope::all(new ArrayObject(['k' => $future])));
    $futures = [$future];
    $alias = &$futures[0];
    outcome('reference', fn () => Scope::all($futures));
});

$done = Scope::run(fn () => ['k' => Scope::spawn(after(1, 'v'))]);
outcome('outside a scope', fn () => Scope::all($done));

outcome('failure', fn () => Scope::run(
    fn () => Scope::all([Scope::spawn(stuck('first')), Scope::spawn(after(1, new Exception('second')))]),
));

Scope::run(function () {
    $source = new DeferredCancellation();
    $token = $source->getCancellation();
    $outer = Scope::spawn(fn () => (bool) thrown(fn () => Scope::run(stuck('outer'), cancellation: $token)));
    outcome('deadline', fn () => Scope::run(fn () => Scope::all([$outer]), timeout: 0.01));
    $source->cancel();
    outcome('the awaited task went on', $outer->await(...));
});
?>
--EXPECT--
list: ["a","b"]
keys: {"z":1,"7":2}
empty: []
one future twice: ["x","x","X"]
generator: {"slow":1,"fast":2}
iterator: {"k":"x"}
reference: ["x"]
outside a scope: {"k":"v"}
first is cancelled
failure: throws Exception(second)
deadline: throws Cancelled < Timeout
outer is cancelled
the awaited task went on: true
