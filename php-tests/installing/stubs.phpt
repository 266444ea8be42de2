--TEST--
The hand-written stubs declare exactly the public API that Reflection reports
--FILE--
<?php
require __DIR__ . '/../support/stubs.php';

loadStubs('amp', 'Pool', 'Scope');
$source = file_get_contents(__DIR__ . '/../../stubs/request.php');
eval(preg_replace(['/<\?php/', '/^namespace .*\{/m'], ['', 'namespace Stub { use Closure;'], $source));

compareStubs();
?>
--EXPECT--
Amp\Cancellation
Amp\CancelledException
Amp\CompositeCancellation
Amp\DeferredCancellation
Amp\Future
Amp\NullCancellation
Amp\TimeoutCancellation
Amp\TimeoutException
Phaenon\Concurrent\Pool
Phaenon\Concurrent\Scope
Scope
