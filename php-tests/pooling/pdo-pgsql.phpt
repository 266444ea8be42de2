--TEST--
PooledPdo on pdo_pgsql
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['pcntl', 'pdo_pgsql'], ['initdb', 'postgres']);
?>
--FILE--
<?php
require __DIR__ . '/../support/pooled.php';
checkPooledPdo('pgsql');
?>
--EXPECT--
checked
