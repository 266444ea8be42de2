--TEST--
In a thread-safe PHP, pconnect() gives each object its own socket, which a deadline can interrupt
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
PHP_ZTS || die('skip this PHP has no threads');
needs(['redis'], ['redis-server']);
?>
--INI--
redis.pconnect.pooling_enabled=0
--FILE--
<?php
require __DIR__ . '/../support/redis.php';

$server = Server::redis();
$connect = function () use ($server) {
    ($redis = new Redis())->pconnect($server->host, $server->port);
    $redis->select(3);
    return $redis;
};
[$one, $other] = [$connect(), $connect()];
$one->set('mine', 'kept');
$interrupt = fn ($wait) => [underDeadline($wait), $one->get('mine'), $other->get('mine')];
show('usable after an interruption', array_map($interrupt, [
    fn () => $one->subscribe(['channel'], 'strlen'),
    fn () => $one->pipeline()->get('mine')->blpop(['empty'], 30)->get('other')->exec(),
]));
checkRedis($server, $connect);
?>
--EXPECT--
usable after an interruption: [["timed out","kept","kept"],["timed out","kept","kept"]]
results: native, cooperates
overlap: [["jobs","job"],1]
own answers: ["a","b","c"]
own transactions: [[1,"x"],[1,"y"]]
a wait inside multi: [["first","second"],"sibling"]
watch: [[0,[1]],[1,[2]]]
deadline: timed out
next call: kept
the one after: kept
killed server: ["RedisException","RedisException",null]
