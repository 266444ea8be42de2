--TEST--
An exit or a fatal error in mid-query leaves no MariaDB connection out of step
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['pdo_mysql', 'mysqli'], ['mariadbd']);
?>
--FILE--
<?php
require __DIR__ . '/../support/databases.php';

$server = Server::mariadb();
$dsn = "mysql:host=$server->host;port=$server->port";
checkEndings("new \\PdoDatabase(new \\PDO('$dsn'))", 'SLEEP');
checkEndings("new \\PdoDatabase(new \\PDO('$dsn', options: [\\PDO::ATTR_PERSISTENT => true]))", 'SLEEP');
checkEndings("new \\MysqliDatabase(new \\mysqli('$server->host', 'test', port: $server->port))", 'SLEEP');
?>
--EXPECT--
exit: closed ["fresh"] [exit 3]
fatal error: closed ["fresh"] [exit 255]
exit: closed ["fresh"] [exit 3]
fatal error: closed ["fresh"] [exit 255]
exit: closed ["fresh"] [exit 3]
fatal error: closed ["fresh"] [exit 255]
