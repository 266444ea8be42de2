--TEST--
A MULTI that was interrupted, or has found its socket closed, has begun nothing, and keeps no other task out
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
needs(['pcntl'], ['redis-server'], ['Predis/autoload.php']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/libraries.php';
load('Predis');
$server = Server::redis()->withLatency();
$redis = new Predis\Client(['host' => $server->host, 'port' => $server->port]);
$redis->ping();

Scope::run(function () use ($redis, $server) {
    $sibling = Scope::spawn(fn () => [thrown(fn () => $redis->ping()), $redis->echo('answered')]);
    touch("$server->directory/hold");
    show('multi', thrown(fn () => Scope::run(fn () => Scope::atomic(fn () => $redis->multi()), timeout: 0.01)));
    unlink("$server->directory/hold");
    show('the sibling', $sibling->await(Scope::cancellation())[1]);
}, timeout: 10);

Scope::run(function () use ($redis, $server) {
    touch("$server->directory/hold");
    Scope::spawn(fn () => thrown(fn () => Scope::run(fn () => $redis->ping(), timeout: 0.05)));
    Scope::spawn(fn () => thrown(fn () => $redis->ping()));
    Scope::spawn(function () use ($redis, &$last) {
        show('a queued multi', thrown(fn () => $redis->multi()));
        show('the one behind it', $last->await(Scope::cancellation()));
    });
    $last = Scope::spawn(fn () => thrown(fn () => $redis->ping()));
}, timeout: 10);
?>
--EXPECT--
multi: Amp\CancelledException
the sibling: answered
a queued multi: Predis\Connection\ConnectionException
the one behind it: Predis\Connection\ConnectionException
