--TEST--
The packages change no result of existing-code/laravel-locks
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Illuminate', 'GuzzleHttp');
needs([], ['redis-server'], ['Predis/autoload.php']);
?>
--FILE--
<?php
require __DIR__ . '/../support/packages.php';
rerun('laravel-locks');
?>
--EXPECT--
the same
