--TEST--
The packages change no result of libraries/interrupted-doctrine
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Doctrine/ORM', 'Symfony/Component/Cache');
?>
--FILE--
<?php
require __DIR__ . '/../support/packages.php';
rerun('interrupted-doctrine');
?>
--EXPECT--
the same
