--TEST--
The packages change no result of existing-code/doctrine-differential
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Doctrine/ORM', 'Symfony/Component/Cache', 'Twig');
?>
--FILE--
<?php
require __DIR__ . '/../support/packages.php';
rerun('doctrine-differential');
?>
--EXPECT--
the same
