--TEST--
Channels, semaphores and task-locals work between amp's coroutines
--SKIPIF--
<?php
require __DIR__ . '/../support/peers.php';
skip_without(Amp\DeferredFuture::class);
?>
--FILE--
<?php
require __DIR__ . '/../support/primitives.php';
under_each_driver(fn () => exercise(Amp\async(...), fn ($future) => $future->await(), Amp\delay(...)));
?>
--EXPECT--
aabb
