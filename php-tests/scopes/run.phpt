--TEST--
run() calls the body in the calling fiber, joins every task and returns the body's value
--FILE--
<?php
use Amp\NullCancellation;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

report('value', fn () => Scope::run(fn () => [1, 'a']));
report('named', fn () => Scope::run(cancellation: new NullCancellation(), timeout: NEVER, body: fn () => 2));
report('main fiber', fn () => Scope::run(fn () => Fiber::getCurrent() === null));
report('arguments', fn () => Scope::run(fn (...$body) => [$body, Scope::spawn(fn (...$task) => $task)->await()]));

$fiber = new Fiber(function () use (&$fiber) {
    report('calling fiber', fn () => Scope::run(fn () => Fiber::getCurrent() === $fiber));
});
$fiber->start();

report('joins', fn () => Scope::run(function () {
    Scope::spawn(function () {
        Scope::sleep(0.01);
        echo "unawaited task ends\n";
    });
    echo "body ends\n";
    return 3;
}));

$escaped = Scope::run(fn () => [Scope::spawn(later(2, 'kept'))]);
report('future outlives its scope', fn () => [$escaped[0]->isComplete(), $escaped[0]->await()]);
report('callables', fn () => Scope::run(fn () => Scope::spawn(phpversion(...))->await() === PHP_VERSION));

echo "outside a scope\n";
echo caught(fn () => Scope::spawn(fn () => print("ran\n")))::class, "\n";
report('token', fn () => Scope::cancellation() instanceof NullCancellation);
report('cancelled', Scope::cancelled(...));
report('checkpoint', Scope::checkpoint(...));
report('tasks', Scope::tasks(...));
$start = hrtime(true);
Scope::sleep(0.02);
report('slept', fn () => hrtime(true) - $start >= 19e6);
?>
--EXPECT--
value: [1,"a"]
named: 2
main fiber: true
arguments: [[],[]]
calling fiber: true
body ends
unawaited task ends
joins: 3
future outlives its scope: [true,"kept"]
callables: true
outside a scope
LogicException
token: true
cancelled: false
checkpoint: null
tasks: []
slept: true
