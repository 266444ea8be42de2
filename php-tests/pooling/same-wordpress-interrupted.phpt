--TEST--
The drop-in changes no result of existing-code/wordpress-interrupted
--SKIPIF--
<?php
require __DIR__ . '/../support/wordpress.php';
needsWordPress();
?>
--FILE--
<?php
require __DIR__ . '/../support/packages.php';
rerun('wordpress-interrupted');
?>
--EXPECT--
the same
