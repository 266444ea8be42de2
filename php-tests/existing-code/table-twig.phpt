--TEST--
Twig's row of the table of libraries holds
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
needs(libraries: [autoloader('Twig')]);
?>
--FILE--
<?php
require __DIR__ . '/../support/table.php';
echo failedCases(require __DIR__ . '/../support/table/twig.php');
?>
--EXPECT--
all hold
