--TEST--
Random programs: predis
--SKIPIF--
<?php
require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\needs('predis');
?>
--FILE--
<?php
require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\run('predis');
?>
--EXPECT--
no fault
