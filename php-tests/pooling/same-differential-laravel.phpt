--TEST--
The packages change no result of libraries/differential-laravel
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
needsOwnership();
Site::needs('Illuminate', 'GuzzleHttp');
?>
--FILE--
<?php
require __DIR__ . '/../support/packages.php';
rerun('differential-laravel');
?>
--EXPECT--
the same
