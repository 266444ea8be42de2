--TEST--
Random programs: phpredis
--SKIPIF--
<?php
require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\needs('phpredis');
?>
--FILE--
<?php
require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\run('phpredis');
?>
--EXPECT--
no fault
