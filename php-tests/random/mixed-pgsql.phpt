--TEST--
Random programs: exchange, curl-multi, process, pgsql, pdo-pgsql, pdo-sqlite
--SKIPIF--
<?php
require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\needs('exchange', 'curl-multi', 'process', 'pgsql', 'pdo-pgsql', 'pdo-sqlite');
?>
--FILE--
<?php
require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\run('exchange', 'curl-multi', 'process', 'pgsql', 'pdo-pgsql', 'pdo-sqlite');
?>
--EXPECT--
no fault
