--TEST--
Random programs: mysqli
--SKIPIF--
<?php
require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\needs('mysqli');
?>
--FILE--
<?php
require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\run('mysqli');
?>
--EXPECT--
no fault
