--TEST--
run() calls the body in the calling fiber, joins every task and returns the body's value
--FILE--
<?php
use Amp\NullCancellation;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

outcome('value', fn () => Scope::run(fn () => [1, 'a']));
outcome('named', fn () => Scope::run(cancellation: new NullCancellation(), timeout: NEVER, body: fn () => 2));
outcome('main fiber', fn () => Scope::run(fn () => Fiber::getCurrent() === null));
outcome('arguments', fn () => Scope::run(fn (...$body) => [$body, Scope::spawn(fn (...$task) => $task)->await()]));

$fiber = new Fiber(function () use (&$fiber) {
    outcome('calling fiber', fn () => Scope::run(fn () => Fiber::getCurrent() === $fiber));
});
$fiber->start();

outcome('joins', fn () => Scope::run(function () {
    Scope::spawn(function () {
        Scope::sleep(0.01);
        echo "unawaited task ends\n";
    });
    echo "body ends\n";
    return 3;
}));

$escaped = Scope::run(fn () => [Scope::spawn(after(2, 'kept'))]);
outcome('future outlives its scope', fn () => [$escaped[0]->isComplete(), $escaped[0]->await()]);
outcome('callables', fn () => Scope::run(fn () => Scope::spawn(phpversion(...))->await() === PHP_VERSION));

echo "outside a scope\n";
echo thrown(fn () => Scope::spawn(fn () => print("ran\n")))::class, "\n";
outcome('token', fn () => Scope::cancellation() instanceof NullCancellation);
outcome('cancelled', Scope::cancelled(...));
outcome('checkpoint', Scope::checkpoint(...));
outcome('tasks', Scope::tasks(...));
$start = hrtime(true);
Scope::sleep(0.02);
outcome('slept', fn () => hrtime(true) - $start >= 19e6);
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
