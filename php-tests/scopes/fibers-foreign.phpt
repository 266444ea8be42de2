--TEST--
A wait in a library's Fiber or generator lets siblings run, unseen by the library
--FILE--
<?php

namespace Phaenon\Tests;

use Phaenon\Concurrent\Scope;
use phasync\hooked;

require __DIR__ . '/../support/faults.php';

$library = function () {
    $fiber = new \Fiber(function () {
        hooked\usleep(1000);
        $answer = \Fiber::suspend('own suspension');
        return $answer . hooked\exec('sleep 0.01; echo !');
    });
    return [$fiber->start(), $fiber->resume('resumed'), $fiber->getReturn()];
};
$generator = function () {
    foreach ([1, 2] as $number) {
        hooked\usleep(1000);
        yield $number;
    }
};

echo 'Fiber: ', beside_sibling($library), "\n";
echo 'nested Fiber: ', beside_sibling(fn () => ($outer = new \Fiber($library))->start() ?? $outer->getReturn()), "\n";
echo 'generator: ', beside_sibling(fn () => [...$generator()]), "\n";
echo 'yield from: ', beside_sibling(fn () => [...(fn () => yield from $generator())()]), "\n";
echo 'in two tasks: ', show(Scope::run(fn () => Scope::map([1, 2], fn () => $library()[2]))), "\n";
echo 'in the body: ', show(Scope::run(fn () => [Scope::spawn($library), $library()][1])), "\n";
echo 'cancelled: ', cancel(fn () => (new \Fiber(fn () => hooked\sleep(100)))->start()), "\n";
echo 'outside a scope: ', show($library()), "\n";

Scope::run(function () use ($generator) {
    $fiber = new \Fiber(fn () => hooked\usleep(50_000));
    $task = parked(fn () => $fiber->start());
    echo 'resumed by a sibling: ', show($fiber->isSuspended()), ' ';
    echo outcome(fn () => $fiber->resume()), " {$task->await()}\n";

    $shared = $generator();
    $task = parked(fn () => $shared->current());
    gc_collect_cycles();
    echo 'generator entered by a sibling: ', outcome(fn () => $shared->next()), " {$task->await()}\n";
});

$fiber = new \Fiber(fn () => [\Fiber::suspend(), hooked\usleep(1000), hooked\exec('echo native')][2]);
Scope::run(fn () => Scope::spawn(fn () => $fiber->start()));
echo 'a Fiber that outlives its scope: ', $fiber->resume() ?? $fiber->getReturn(), "\n";
?>
--EXPECT--
Fiber: ["own suspension",null,"resumed!"], sibling ran
nested Fiber: ["own suspension",null,"resumed!"], sibling ran
generator: [1,2], sibling ran
yield from: [1,2], sibling ran
in two tasks: ["resumed!","resumed!"]
in the body: ["own suspension",null,"resumed!"]
cancelled: cancelled
outside a scope: ["own suspension",null,"resumed!"]
resumed by a sibling: false FiberError null
generator entered by a sibling: Error 1
a Fiber that outlives its scope: native
