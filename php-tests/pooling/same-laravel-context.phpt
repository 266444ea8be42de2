--TEST--
The packages change no result of existing-code/laravel-context
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Illuminate', 'GuzzleHttp');
?>
--FILE--
<?php
require __DIR__ . '/../support/packages.php';
rerun('laravel-context');
?>
--EXPECT--
the same
