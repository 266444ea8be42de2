--TEST--
Tasks, amp's coroutines and Revolt's callbacks share one loop, under any driver
--SKIPIF--
<?php

require __DIR__ . '/../support/peers.php';
skip_without(Amp\DeferredFuture::class);
?>
--FILE--
<?php

use Phaenon\Concurrent\Scope;
use Revolt\EventLoop;
use phasync\hooked;

require __DIR__ . '/../support/peers.php';

under_each_driver(function () {
    [$near, $far] = socket_pair();
    echo "- a task waits in amp while its sibling is parked\n";
    Scope::run(function () use ($near, $far) {
        Scope::spawn(fn () => print(hooked\fgets($near)));
        Scope::spawn(function () use ($far) {
            Amp\delay(0.01);
            hooked\usleep(1000);
            fwrite($far, Amp\async(fn () => "from amp\n")->await());
        });
    });

    echo "- amp's fibers call hooked functions and open scopes\n";
    $reader = Amp\async(fn () => hooked\fgets($near));
    Amp\async(fn () => Scope::map(['echo scoped'], fn ($command) => fwrite($far, hooked\shell_exec($command))));
    echo $reader->await();

    echo "- Revolt's timers and streams fire while the body is parked\n";
    [$in, $out] = socket_pair();
    EventLoop::delay(0.01, fn () => fwrite($out, "timer, then stream\n") ? null : null);
    EventLoop::onReadable($in, function ($id) use ($in, $far) {
        EventLoop::cancel($id);
        fwrite($far, fgets($in));
    });
    echo Scope::run(fn () => hooked\fgets($near));

    echo "- a library's Fiber sees no suspension\n";
    $inFiber = function () use ($near, $far) {
        EventLoop::delay(0.01, fn () => fwrite($far, "line\n") ? null : null);
        $fiber = new Fiber(fn () => hooked\fgets($near));
        $fiber->start();
        echo $fiber->getReturn();
    };
    Scope::run($inFiber);
    Amp\async($inFiber)->await();
    Scope::run(fn () => Scope::spawn($inFiber));

    echo "- amp's fibers are outside the scope that happens to turn the loop\n";
    Scope::run(fn () => var_dump(Amp\async(fn () => Scope::cancellation()::class)->await()));

    echo "- a busy task does not starve Revolt\n";
    $fired = false;
    EventLoop::delay(0.01, function () use (&$fired) {
        $fired = true;
    });
    Scope::run(function () use (&$fired) {
        while (!$fired) {
            Scope::sleep(0);
        }
    });

    echo "- an exception from Revolt's loop fails the scope\n";
    try {
        EventLoop::delay(0.01, fn () => throw new Exception('from a timer'));
        Scope::run(fn () => Scope::spawn(fn () => hooked\fgets($near)));
    } catch (EventLoop\UncaughtThrowable $e) {
        echo $e->getPrevious()->getMessage(), ', tasks left: ', count(Scope::tasks()), "\n";
    }

    echo 'sleeps in a long wait: ', sleeps_during(function () use ($near, $far) {
        EventLoop::delay(0.5, fn () => fwrite($far, "\n") ? null : null);
        Scope::run(fn () => Scope::spawn(fn () => hooked\fgets($near)));
    }), "\n";
});
?>
--EXPECT--
- a task waits in amp while its sibling is parked
from amp
- amp's fibers call hooked functions and open scopes
scoped
- Revolt's timers and streams fire while the body is parked
timer, then stream
- a library's Fiber sees no suspension
line
line
line
- amp's fibers are outside the scope that happens to turn the loop
string(20) "Amp\NullCancellation"
- a busy task does not starve Revolt
- an exception from Revolt's loop fails the scope
from a timer, tasks left: 0
sleeps in a long wait: few
