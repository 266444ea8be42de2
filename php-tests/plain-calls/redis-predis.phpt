--TEST--
Predis, a protocol written in PHP, overlaps and shares a socket safely
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs([], ['redis-server'], ['Predis/autoload.php']);
?>
--FILE--
<?php
require __DIR__ . '/../support/redis.php';
error_reporting(E_ALL & ~E_DEPRECATED);
require 'Predis/autoload.php';

$server = Server::redis();
checkRedis($server, fn () => new Predis\Client("tcp://$server->host:$server->port?database=3"));
?>
--EXPECT--
results: native, cooperates
overlap: [["jobs","job"],1]
own answers: ["a","b","c"]
own transactions: [[1,"x"],[1,"y"]]
a wait inside multi: [["first","second"],"sibling"]
watch: [[0,[1]],[1,[2]]]
deadline: timed out
next call: Predis\Connection\ConnectionException
the one after: kept
killed server: ["Predis\\Connection\\ConnectionException","Predis\\Connection\\ConnectionException",null]
