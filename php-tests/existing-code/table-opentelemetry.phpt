--TEST--
The table's row for OpenTelemetry
--SKIPIF--
<?php
require __DIR__ . '/../support/telemetry.php';
loadSdk('OpenTelemetry');
needs(['curl', 'pcntl']);
?>
--FILE--
<?php
require __DIR__ . '/../support/table.php';
echo failedCases(require __DIR__ . '/../support/table/opentelemetry.php');
?>
--EXPECT--
all hold
