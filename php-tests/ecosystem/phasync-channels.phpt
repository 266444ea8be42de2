--TEST--
Channels, semaphores and task-locals work between phasync's coroutines
--SKIPIF--
<?php
require __DIR__ . '/../support/peers.php';
skip_without('phasync');
?>
--FILE--
<?php
// Real amp's await() would run Revolt's loop, and so stop phasync's.
putenv('AMP_AUTOLOAD');
require __DIR__ . '/../support/primitives.php';
phasync::run(fn () => exercise(phasync::go(...), phasync::await(...), phasync::sleep(...)));
?>
--EXPECT--
aabb
