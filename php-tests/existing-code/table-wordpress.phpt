--TEST--
WordPress's row of the table of libraries holds
--SKIPIF--
<?php
require __DIR__ . '/../support/wordpress.php';
needsOwnership();
needsWordPress();
?>
--FILE--
<?php
require __DIR__ . '/../support/table.php';
echo failedCases(require __DIR__ . '/../support/table/wordpress.php');
?>
--EXPECT--
all hold
