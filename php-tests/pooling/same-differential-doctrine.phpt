--TEST--
The packages change no result of libraries/differential-doctrine
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Doctrine/ORM', 'Symfony/Component/Cache', 'Twig');
?>
--FILE--
<?php
require __DIR__ . '/../support/packages.php';
rerun('differential-doctrine');
?>
--EXPECT--
the same
