--TEST--
The table's row for Guzzle
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
needs(['curl', 'pcntl'], [], ['GuzzleHttp/autoload.php']);
?>
--FILE--
<?php
require __DIR__ . '/../support/table.php';
echo failedCases(require __DIR__ . '/../support/table/guzzle.php');
?>
--EXPECT--
all hold
