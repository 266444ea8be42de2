--TEST--
The demo runs
--FILE--
<?php
require_once __DIR__ . '/../support/common.php';

passthru(php_words(__DIR__ . '/../../examples/demo.php'), $status);
echo "status $status\n";
?>
--EXPECTF--
100 endpoints that take 0.04 s each, and 4 child processes that take 0.25 s each:
  in turn:    104 results in %f s
  in a Scope: 104 results in %f s
  The results are the same, in the same order.
An endpoint that never answers, under a deadline of 0.20 s:
  cancelled after %f s by Amp\TimeoutException
status 0
