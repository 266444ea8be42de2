--TEST--
MariaDB over TLS keeps all the rules
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['pdo_mysql', 'openssl'], ['mariadbd']);
?>
--FILE--
<?php
require __DIR__ . '/../support/databases.php';

$server = Server::mariadb(tls: true);
$options = [
    PDO::MYSQL_ATTR_SSL_CA => "$server->directory/certificate.pem",
    PDO::MYSQL_ATTR_SSL_VERIFY_SERVER_CERT => false,
];
$open = fn () => new PDO($server->dsn(), options: $options);

show('protocol', substr($open()->query("SHOW STATUS LIKE 'Ssl_version'")->fetchColumn(1), 0, 3));
checkRules($server, fn () => new PdoDatabase($open()), 'SLEEP');
?>
--EXPECT--
protocol: TLS
checked
