--TEST--
Under Revolt, tasks with a connection each get their own answers, and deferred callbacks run
--SKIPIF--
<?php

require __DIR__ . '/../support/peers.php';
require __DIR__ . '/../support/servers.php';
skip_without(Revolt\EventLoop::class);
needs(['redis'], ['redis-server']);
?>
--FILE--
<?php

use Phaenon\Concurrent\Scope;
use Revolt\EventLoop;

require __DIR__ . '/../support/peers.php';
require __DIR__ . '/../support/plain.php';

$server = Server::redis();
under_each_driver(function () use ($server) {
    $deferred = 0;
    $right = Scope::map(range(1, 8), function ($task) use ($server, &$deferred) {
        $redis = $server->phpredis();
        EventLoop::defer(function () use (&$deferred) {
            $deferred++;
        });
        $questions = array_map(fn ($round) => "$task-$round", range(1, 50));
        return array_map($redis->echo(...), $questions) === $questions;
    });
    EventLoop::run();
    show('own answers', count(array_filter($right)));
    show('callbacks', $deferred);
});
?>
--EXPECT--
own answers: 8
callbacks: 8
