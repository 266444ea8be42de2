--TEST--
Random programs: pdo-sqlite
--SKIPIF--
<?php
require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\needs('pdo-sqlite');
?>
--FILE--
<?php
require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\run('pdo-sqlite');
?>
--EXPECT--
no fault
