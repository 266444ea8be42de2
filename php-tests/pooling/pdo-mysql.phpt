--TEST--
PooledPdo on pdo_mysql
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['pcntl', 'pdo_mysql'], ['mariadbd']);
?>
--FILE--
<?php
require __DIR__ . '/../support/pooled.php';
checkPooledPdo('mysql');
?>
--EXPECT--
checked
