--TEST--
Random programs: curl-multi
--SKIPIF--
<?php
require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\needs('curl-multi');
?>
--FILE--
<?php
require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\run('curl-multi');
?>
--EXPECT--
no fault
