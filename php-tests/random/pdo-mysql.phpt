--TEST--
Random programs: pdo-mysql
--SKIPIF--
<?php
require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\needs('pdo-mysql');
?>
--FILE--
<?php
require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\run('pdo-mysql');
?>
--EXPECT--
no fault
