--TEST--
The table's row for Sentry
--SKIPIF--
<?php
require __DIR__ . '/../support/telemetry.php';
loadSdk('Sentry');
needs(['curl', 'pcntl']);
?>
--FILE--
<?php
require __DIR__ . '/../support/table.php';
echo failedCases(require __DIR__ . '/../support/table/sentry.php');
?>
--EXPECT--
all hold
