--TEST--
Revolt's loop ends once the last hooked wait of a coroutine has
--SKIPIF--
<?php

require __DIR__ . '/../support/peers.php';
skip_without(Amp\DeferredFuture::class);
?>
--FILE--
<?php

use Revolt\EventLoop;

require __DIR__ . '/../support/peers.php';

under_each_driver(function () {
    [$near, $far] = socket_pair();
    stream_set_timeout($near, 600);
    Amp\async(fn () => print(phasync\hooked\fgets($near)));
    EventLoop::delay(0.01, fn () => fwrite($far, "line\n") ? null : null);
    $watchdog = EventLoop::unreference(EventLoop::delay(20, fn () => exit('still running')));
    EventLoop::run();
    EventLoop::cancel($watchdog);
    echo "ended\n";
});
?>
--EXPECT--
line
ended
