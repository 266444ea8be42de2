--TEST--
The packages change no result of existing-code/doctrine-interrupted
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Doctrine/ORM', 'Symfony/Component/Cache');
?>
--FILE--
<?php
require __DIR__ . '/../support/packages.php';
rerun('doctrine-interrupted');
?>
--EXPECT--
the same
