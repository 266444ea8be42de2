--TEST--
The driver reports what stream_select() would: buffered input, files, and closed streams
--SKIPIF--
<?php

require __DIR__ . '/../support/peers.php';
skip_without(Revolt\EventLoop::class);
?>
--FILE--
<?php

use Revolt\EventLoop;

require __DIR__ . '/../support/peers.php';

under_each_driver(function () {
    [$near, $far] = socket_pair();
    fwrite($far, "one\ntwo\nthree\n");
    EventLoop::onReadable($near, function ($id, $stream) {
        echo $line = fgets($stream);
        $line === "three\n" && EventLoop::cancel($id);
    });
    EventLoop::run();

    EventLoop::onReadable(fopen(__FILE__, 'r'), function ($id, $stream) {
        echo ltrim(fgets($stream), '<?');
        EventLoop::cancel($id);
    });
    EventLoop::run();
});

EventLoop::setDriver(new Phaenon\Revolt\Driver());
[$near, $far] = socket_pair();
EventLoop::onReadable($near, function ($id, $stream) {
    echo get_debug_type($stream), "\n";
    EventLoop::cancel($id);
});
EventLoop::delay(0.01, fn () => fclose($near) ? null : null);
EventLoop::run();
?>
--EXPECT--
one
two
three
php
resource (closed)
