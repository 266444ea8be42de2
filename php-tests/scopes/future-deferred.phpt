--TEST--
DeferredFuture behaves as amp's does
--FILE--
<?php
use Amp\DeferredFuture;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

$deferred = new DeferredFuture();
$future = $deferred->getFuture();
report('timeout', fn () => Scope::run(fn () => Scope::all([$future]), timeout: 0.01));
report('wakes all', fn () => Scope::run(function () use ($deferred, $future) {
    $waiters = [Scope::spawn($future->await(...)), Scope::spawn($future->await(...)), $future->map(strtoupper(...))];
    Scope::sleep(0);
    return [$deferred->isComplete(), $deferred->complete('done'), $deferred->isComplete(), Scope::all($waiters)];
}));
report('twice', fn () => $deferred->error(new Exception()));

$failing = new DeferredFuture();
$failing->error(new Exception('no'));
report('error', $failing->getFuture()->await(...));
report('a future', fn () => (new DeferredFuture())->complete($future));
echo substr(caught(fn () => Scope::run(fn () => (new DeferredFuture())->getFuture()->await()))::class, 0, 5), "\n";
?>
--EXPECT--
timeout: throws Cancelled < Timeout
wakes all: [false,null,true,["done","done","DONE"]]
twice: throws Error(Operation is no longer pending)
error: throws Exception(no)
a future: throws Error(Cannot complete with an instance of Amp\Future)
Error
