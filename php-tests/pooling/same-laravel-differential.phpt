--TEST--
The packages change no result of existing-code/laravel-differential
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
needsOwnership();
Site::needs('Illuminate', 'GuzzleHttp');
?>
--FILE--
<?php
require __DIR__ . '/../support/packages.php';
rerun('laravel-differential');
?>
--EXPECT--
the same
