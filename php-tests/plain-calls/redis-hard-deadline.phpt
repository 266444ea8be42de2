--TEST--
A hard deadline discards the Redis transaction that it has unwound
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
needs(['pcntl', 'redis'], ['redis-server'], ['Predis/autoload.php']);
?>
--FILE--
<?php
require __DIR__ . '/../support/interrupted-transactions.php';
load('Predis');
$server = Server::redis()->withLatency();
$phpredis = $server->phpredis();

foreach ([$phpredis, new Predis\Client(['host' => $server->host, 'port' => $server->port])] as $redis) {
    unwindAfter(fn () => [$redis->multi(), $redis->set('key', 'unwound')]);
    // Predis fails once on a socket that was shut.
    $redis instanceof Redis || thrown(fn () => $redis->ping());
    show($redis::class, [$redis->exists('key'), $redis->echo('answered')]);
}
?>
--EXPECT--
Redis: [0,"answered"]
Predis\Client: [0,"answered"]
