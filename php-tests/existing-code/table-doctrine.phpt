--TEST--
Doctrine's row of the table of libraries holds
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Doctrine/ORM', 'Symfony/Bundle/FrameworkBundle');
needsOwnership();
?>
--FILE--
<?php
require __DIR__ . '/../support/table.php';
echo failedCases(require __DIR__ . '/../support/table/doctrine.php');
?>
--EXPECT--
all hold
