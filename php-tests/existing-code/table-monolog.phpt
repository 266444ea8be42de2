--TEST--
The table's row for Monolog
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
needs(libraries: ['Monolog/autoload.php']);
needsOwnership();
?>
--FILE--
<?php
require __DIR__ . '/../support/table.php';
echo failedCases(require __DIR__ . '/../support/table/monolog.php');
?>
--EXPECT--
all hold
