--TEST--
PostgreSQL over TLS keeps all the rules
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['pdo_pgsql', 'openssl'], ['initdb', 'postgres']);
?>
--FILE--
<?php
require __DIR__ . '/../support/databases.php';

$server = Server::postgres(tls: true);
$open = fn () => new PDO("{$server->dsn()};sslmode=require", 'test');

show('encrypted', $open()->query('SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()')->fetchColumn());
checkRules($server, fn () => new PdoDatabase($open()), 'pg_sleep');
?>
--EXPECT--
encrypted: true
checked
