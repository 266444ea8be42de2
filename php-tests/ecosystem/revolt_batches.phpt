--TEST--
No message stays held once Revolt has the loop back
--SKIPIF--
<?php

require __DIR__ . '/../support/peers.php';
require __DIR__ . '/../support/servers.php';
require __DIR__ . '/../support/batches.php';
skip_without(Revolt\EventLoop::class);
skip_if_too_slow_to_batch();
needs(['sockets', 'redis'], ['redis-server']);
?>
--FILE--
<?php

use Revolt\EventLoop;

require __DIR__ . '/../support/peers.php';
require __DIR__ . '/../support/plain.php';
require __DIR__ . '/../support/batches.php';

$server = Server::redis();
$asks = array_map(function () use ($server) {
    $redis = new Redis();
    $redis->connect($server->host, $server->port);
    return $redis->echo(...);
}, range(1, 8));
$corked = watch_corks();

under_each_driver(function () use ($asks, $corked) {
    $left = once_held($asks, $corked, fn () => EventLoop::defer(fn () => show('held in a callback', $corked())));
    EventLoop::run();
    show('one was held', is_int($left));
});
?>
--EXPECT--
held in a callback: 0
one was held: true
