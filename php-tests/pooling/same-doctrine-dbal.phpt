--TEST--
The packages change no result of existing-code/doctrine-dbal
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Doctrine/ORM', 'Symfony/Component/Cache');
?>
--FILE--
<?php
require __DIR__ . '/../support/packages.php';
rerun('doctrine-dbal');
?>
--EXPECT--
the same
