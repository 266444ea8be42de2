--TEST--
An exit or a fatal error in mid-query leaves no PostgreSQL connection out of step
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['pdo_pgsql', 'pgsql'], ['initdb', 'postgres']);
?>
--FILE--
<?php
require __DIR__ . '/../support/databases.php';

$server = Server::postgres();
$address = $server->conninfo();
checkEndings("new \\PdoDatabase(new \\PDO('pgsql:$address'))", 'pg_sleep');
checkEndings("new \\PdoDatabase(new \\PDO('pgsql:$address', options: [\\PDO::ATTR_PERSISTENT => true]))", 'pg_sleep');
checkEndings("new \\PgDatabase(\\pg_pconnect('$address'))", 'pg_sleep');
?>
--EXPECT--
exit: closed ["fresh"] [exit 3]
fatal error: closed ["fresh"] [exit 255]
exit: closed ["fresh"] [exit 3]
fatal error: closed ["fresh"] [exit 255]
exit: closed ["fresh"] [exit 3]
fatal error: closed ["fresh"] [exit 255]
