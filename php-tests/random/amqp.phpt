--TEST--
Random programs: amqp
--SKIPIF--
<?php
require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\needs('amqp');
?>
--FILE--
<?php
require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\run('amqp');
?>
--EXPECT--
no fault
