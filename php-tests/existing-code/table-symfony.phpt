--TEST--
Symfony's row of the table of libraries holds
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
needs(['pcntl', 'curl'], [], [autoloader('Symfony/Bundle/FrameworkBundle')]);
?>
--FILE--
<?php
require __DIR__ . '/../support/table.php';
echo failedCases(require __DIR__ . '/../support/table/symfony.php');
?>
--EXPECT--
all hold
