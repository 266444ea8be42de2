--TEST--
The stubs of the primitives and of PooledPdo declare exactly the public API that Reflection reports
--SKIPIF--
<?php extension_loaded('pdo') || die('skip needs ext-pdo'); ?>
--FILE--
<?php
require __DIR__ . '/../support/stubs.php';

loadStubs('amp', 'amp-sources', 'Atomic', 'PerTask', 'PooledPdo', 'primitives');
compareStubs();
?>
--EXPECT--
Amp\Cancellation
Amp\CancelledException
Amp\CompositeCancellation
Amp\DeferredCancellation
Amp\DeferredFuture
Amp\Future
Amp\NullCancellation
Amp\SignalCancellation
Amp\SignalException
Amp\TimeoutCancellation
Amp\TimeoutException
Phaenon\Concurrent\Atomic
Phaenon\Concurrent\Channel
Phaenon\Concurrent\ChannelClosedException
Phaenon\Concurrent\PerTask
Phaenon\Concurrent\PooledPdo
Phaenon\Concurrent\Semaphore
Phaenon\Concurrent\TaskLocal
