--TEST--
A Laravel route fans out under PHP-FPM
--SKIPIF--
<?php
require __DIR__ . '/../support/pages.php';
needsFpm();
Site::needs('Illuminate', 'GuzzleHttp');
?>
--FILE--
<?php
require __DIR__ . '/../support/pages.php';
visit(Site::start(), 'laravelPage');
?>
--EXPECT--
first request: ann:0:3:paid bob:0:1:DomainException cy:0:2:paid
stored: ["quote1","quote3"]
second request: ann:0:3:paid bob:0:1:DomainException cy:0:2:paid
stored: ["quote1","quote3"]
