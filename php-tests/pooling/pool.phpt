--TEST--
A Pool lends no connection that has died or expired, counts, and closes
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['pcntl'], ['redis-server']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Pool;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/plain.php';
$server = Server::redis();
$opened = 0;
$connect = function () use ($server, &$opened) {
    $opened++;
    return (object) ['socket' => stream_socket_client($server->url('', 'tcp'))];
};
$ask = fn ($client, $command = 'PING') => fwrite($client->socket, "$command\r\n") ? trim(fgets($client->socket)) : '';

$pool = new Pool($connect, 2);
$twice = fn () => Scope::map([1, 2], fn () => $pool->use(fn ($client) => Scope::sleep(0.01) ?? $ask($client)));
$twice();
$ask($connect(), 'CLIENT KILL TYPE normal');
usleep(50_000);
$opened = 0;
show('after the server has hung up', [$twice(), $twice(), $opened]);

$hold = fn () => $pool->use(fn () => Scope::sleep(0.02));
show('counts', [$pool->counts(), together($hold, $hold, $hold, $pool->counts(...))[3]]);
$late = fn () => outcome($hold)[0];
show('closed', [together($hold, $hold, $late, $pool->close(...))[2], $pool->counts(), thrown($hold)]);

foreach (['maxIdle', 'maxLifetime'] as $limit) {
    [$opened, $pool] = [0, new Pool($connect, 1, ...[$limit => 0.5])];
    $pool->use(fn () => usleep(600_000));
    $pool->use($ask);
    $whenBusy = $opened;
    usleep(600_000);
    show($limit, [$whenBusy, $pool->counts()['idle'], $pool->use($ask), $opened]);
}
show('a bad limit', outcome(fn () => new Pool($connect, 1, maxIdle: NAN))[0]);
?>
--EXPECT--
after the server has hung up: [["+PONG","+PONG"],["+PONG","+PONG"],2]
counts: [{"idle":2,"lent":0,"waiting":0},{"idle":0,"lent":2,"waiting":1}]
closed: ["Error: Phaenon\\Concurrent\\Pool::use(): The pool is closed",{"idle":0,"lent":0,"waiting":0},"Error"]
maxIdle: [1,0,"+PONG",2]
maxLifetime: [2,0,"+PONG",3]
a bad limit: ValueError: Phaenon\Concurrent\Pool::__construct(): Argument #3 ($maxIdle) must be greater than 0
