--TEST--
The packages change no result of libraries/interrupted-laravel
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Illuminate', 'GuzzleHttp');
?>
--FILE--
<?php
require __DIR__ . '/../support/packages.php';
rerun('interrupted-laravel');
?>
--EXPECT--
the same
