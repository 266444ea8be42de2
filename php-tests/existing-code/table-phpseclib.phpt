--TEST--
The table's row for phpseclib
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
needs(['pcntl'], ['dropbear', 'dropbearkey'], ['phpseclib3/autoload.php']);
?>
--FILE--
<?php
require __DIR__ . '/../support/table.php';
echo failedCases(require __DIR__ . '/../support/table/phpseclib.php');
?>
--EXPECT--
all hold
