--TEST--
A shared Predis client that is not yet connected opens one connection
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
needs(['pcntl'], ['redis-server'], ['Predis/autoload.php']);
?>
--FILE--
<?php
require __DIR__ . '/../support/libraries.php';
load('Predis');
$server = Server::redis()->withLatency();
// A plain address on loopback connects without a wait. Written as one number, it goes through the resolver.
$parameters = ['host' => (string) ip2long($server->host), 'port' => $server->port, 'database' => 3];
$connect = fn () => new Predis\Client($parameters);

$redis = $connect();
fan([1, 2, 3], fn () => $redis->ping());
show('connections', $redis->info('stats')['Stats']['total_connections_received']);

$redis = $connect();
show('answers', fan(['a', 'b', 'c'], fn ($key) => $redis->set($key, "of $key") ? $redis->get($key) : 'not stored'));
show('in its database', $connect()->mget(['a', 'b', 'c']));

$redis = $connect();
show('transactions', fan(['x', 'y'], fn ($key) => $redis->transaction(function ($transaction) use ($key) {
    $transaction->incr($key);
    $transaction->echo(after(3, $key));
})));

$redis = $connect();
show('pipelines', fan(['x', 'y'], fn ($key) => $redis->pipeline(fn ($pipe) => $pipe->incr($key)->echo($key))));
?>
--EXPECT--
connections: 1
answers: ["of a","of b","of c"]
in its database: ["of a","of b","of c"]
transactions: [[1,"x"],[1,"y"]]
pipelines: [[2,"x"],[2,"y"]]
