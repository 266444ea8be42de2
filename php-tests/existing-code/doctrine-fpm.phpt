--TEST--
A page with Doctrine, Twig and Symfony HttpClient fans out under PHP-FPM
--SKIPIF--
<?php
require __DIR__ . '/../support/pages.php';
needsFpm();
Site::needs('Doctrine/ORM', 'Symfony/Component/Cache', 'Symfony/Component/HttpClient', 'Twig');
?>
--FILE--
<?php
require __DIR__ . '/../support/pages.php';
visit(Site::start(), 'doctrinePage');
?>
--EXPECT--
first request: ann:3:paid bob:1:DomainException cy:2:paid
stored: ["quote1","quote3"]
second request: ann:3:paid bob:1:DomainException cy:2:paid
stored: ["quote1","quote3"]
