--TEST--
close() ends a sibling's subscription, and waits for any other command
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['redis'], ['redis-server']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/plain.php';

$server = Server::redis();
$connect = $server->phpredis(...);
$publisher = $connect();
$listen = fn ($redis, $callback = 'max') => fn () => thrown(fn () => $redis->subscribe(['news'], $callback));

$redis = $connect();
show('waiting', [together($listen($redis), fn () => [usleep(20_000), $redis->close()][1]), $redis->echo('again')]);
show('queued', together(fn () => $redis->echo('first'), $listen($redis), fn () => $redis->close()));

$isCalled = false;
$callback = function () use (&$isCalled) {
    $isCalled = true;
    usleep(20_000);
};
show('in its callback', together($listen($redis, $callback), function () use ($redis, $publisher, &$isCalled) {
    while (!$isCalled) {
        $publisher->publish('news', 'text');
        Scope::sleep(0.002);
    }
    return $redis->close();
}));
show('another command', together(fn () => $redis->rawCommand('BLPOP', 'empty', '0.05'), fn () => $redis->close()));
?>
--EXPECT--
waiting: [["RedisException",true],"again"]
queued: ["first","RedisException",true]
in its callback: ["RedisException",true]
another command: [[],true]
