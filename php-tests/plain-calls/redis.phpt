--TEST--
phpredis overlaps, and tasks share a connection safely
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['redis'], ['redis-server']);
PHP_ZTS && die('skip phpredis has no persistent connections in a thread-safe PHP');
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

show('a wait inside pipeline', together(function () use ($redis) {
    $redis->pipeline()->echo('first');
    Scope::sleep(0.02);
    return $redis->echo('second')->exec();
}, fn () => $redis->echo('sibling')));

$redis->set('mine', 'kept');
show('usable after an interruption', array_map(fn ($wait) => [underDeadline($wait), $redis->get('mine')], [
    fn () => $redis->subscribe(['channel'], 'strlen'),
    fn () => $redis->pipeline()->get('mine')->blpop(['empty'], 30)->get('other')->exec(),
]));

foreach ([1, 0] as $pooling) {
    ini_set('redis.pconnect.pooling_enabled', $pooling);
    show('persistent', Scope::map(['a', 'b'], function ($text) use ($connect) {
        $redis = $connect('pconnect');
        return [$redis->rawCommand('BLPOP', 'empty', '0.02'), $redis->echo($text)][1];
    }));
}

// Without the pool, these two have one socket.
[$one, $other] = [$connect('pconnect'), $connect('pconnect')];
show('a transaction on a shared socket', together(function () use ($one) {
    $one->multi()->echo('first');
    Scope::sleep(0.02);
    return $one->exec();
}, fn () => $other->echo('sibling')));
show('no interruption on a shared socket', [underDeadline(fn () => $one->blpop(['empty'], 1)), $other->get('mine')]);

// The pool stays off, which must not affect objects that have a socket of their own.
checkRedis($server, $connect);
?>
--EXPECT--
a wait inside pipeline: [["first","second"],"sibling"]
usable after an interruption: [["timed out","kept"],["timed out","kept"]]
persistent: ["a","b"]
persistent: ["a","b"]
a transaction on a shared socket: [["first"],"sibling"]
no interruption on a shared socket: ["returned [[]]","kept"]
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
