--TEST--
all() returns results under their keys in input order, under the ambient cancellation
--FILE--
<?php
use Amp\DeferredCancellation;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

Scope::run(function () {
    report('list', fn () => Scope::all([Scope::spawn(later(3, 'a')), Scope::spawn(later(0, 'b'))]));
    report('keys', fn () => Scope::all(tasks: ['z' => Scope::spawn(later(2, 1)), 7 => Scope::spawn(later(1, 2))]));
    report('empty', fn () => Scope::all([]));
    $future = Scope::spawn(later(1, 'x'));
    report('one future twice', fn () => Scope::all([$future, $future, $future->map(strtoupper(...))]));
    report('generator', fn () => Scope::all((function () {
        yield 'slow' => Scope::spawn(later(3, 1));
        Scope::sleep(0);
        yield 'fast' => Scope::spawn(later(0, 2));
    })()));
    report('iterator', fn () => Scope::all(new ArrayObject(['k' => $future])));
    $futures = [$future];
    $alias = &$futures[0];
    report('reference', fn () => Scope::all($futures));
});

$done = Scope::run(fn () => ['k' => Scope::spawn(later(1, 'v'))]);
report('outside a scope', fn () => Scope::all($done));

report('failure', fn () => Scope::run(
    fn () => Scope::all([Scope::spawn(stuck('first')), Scope::spawn(later(1, new Exception('second')))]),
));

Scope::run(function () {
    $source = new DeferredCancellation();
    $token = $source->getCancellation();
    $outer = Scope::spawn(fn () => (bool) caught(fn () => Scope::run(stuck('outer'), cancellation: $token)));
    report('deadline', fn () => Scope::run(fn () => Scope::all([$outer]), timeout: 0.01));
    $source->cancel();
    report('the awaited task went on', $outer->await(...));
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
