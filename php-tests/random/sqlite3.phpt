--TEST--
Random programs: sqlite3
--SKIPIF--
<?php
require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\needs('sqlite3');
?>
--FILE--
<?php
require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\run('sqlite3');
?>
--EXPECT--
no fault
