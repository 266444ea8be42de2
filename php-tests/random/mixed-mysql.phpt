--TEST--
Random programs: stream, curl, flock, mysqli, pdo-mysql, phpredis
--SKIPIF--
<?php
require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\needs('stream', 'curl', 'flock', 'mysqli', 'pdo-mysql', 'phpredis');
?>
--FILE--
<?php
require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\run('stream', 'curl', 'flock', 'mysqli', 'pdo-mysql', 'phpredis');
?>
--EXPECT--
no fault
