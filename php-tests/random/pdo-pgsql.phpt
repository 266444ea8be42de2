--TEST--
Random programs: pdo-pgsql
--SKIPIF--
<?php
require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\needs('pdo-pgsql');
?>
--FILE--
<?php
require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\run('pdo-pgsql');
?>
--EXPECT--
no fault
