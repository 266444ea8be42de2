--TEST--
The table's row for Predis
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
needs(['pcntl'], ['redis-server'], ['Predis/autoload.php']);
?>
--FILE--
<?php
require __DIR__ . '/../support/table.php';
echo failedCases(require __DIR__ . '/../support/table/predis.php');
?>
--EXPECT--
all hold
