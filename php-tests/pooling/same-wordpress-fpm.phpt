--TEST--
The drop-in changes no result of existing-code/wordpress-fpm
--SKIPIF--
<?php
require __DIR__ . '/../support/pages.php';
needsFpm();
require __DIR__ . '/../support/wordpress.php';
needsWordPress();
?>
--FILE--
<?php
require __DIR__ . '/../support/packages.php';
rerun('wordpress-fpm');
?>
--EXPECT--
the same
