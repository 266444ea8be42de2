--TEST--
phpredis overlaps, and tasks share a connection safely
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['redis'], ['redis-server']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/redis.php';

$server = Server::redis();
$connect = function ($how = 'connect') use ($server) {
    $redis = new Redis();
    $redis->$how($server->host, $server->port);
    $redis->select(3);
    return $redis;
};
$redis = $connect();

foreach (['multi', 'pipeline'] as $mode) {
    show("a wait inside $mode", together(function () use ($redis, $mode) {
        $redis->$mode()->echo('first');
        Scope::sleep(0.02);
        return $redis->echo('second')->exec();
    }, fn () => $redis->echo('sibling')));
}
show('watch', Scope::map([1, 2], function () use ($redis) {
    $redis->watch('count');
    $count = (int) $redis->get('count');
    Scope::sleep(0.02);
    return [$count, $redis->multi()->set('count', $count + 1)->exec()];
}));
foreach ([1, 0] as $pooling) {
    ini_set('redis.pconnect.pooling_enabled', $pooling);
    show('persistent', Scope::map(['a', 'b'], function ($text) use ($connect) {
        $redis = $connect('pconnect');
        return [$redis->rawCommand('BLPOP', 'empty', '0.02'), $redis->echo($text)][1];
    }));
}
ini_restore('redis.pconnect.pooling_enabled');

checkRedis($server, $connect);
?>
--EXPECT--
a wait inside multi: [["first","second"],"sibling"]
a wait inside pipeline: [["first","second"],"sibling"]
watch: [[0,[true]],[1,[true]]]
persistent: ["a","b"]
persistent: ["a","b"]
results: native, cooperates
overlap: [["jobs","job"],1]
own answers: ["a","b","c"]
own transactions: [[1,"x"],[1,"y"]]
deadline: timed out
next call: kept
the one after: kept
killed server: ["RedisException","RedisException",null]
