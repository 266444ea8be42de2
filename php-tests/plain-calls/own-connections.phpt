--TEST--
Tasks with a connection each get their own answers, and a question leaves while a sibling computes
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['redis', 'mysqli', 'pdo_mysql'], ['redis-server', 'mariadbd']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/plain.php';

[$redisServer, $mariadb] = [Server::redis(), Server::mariadb()];
$relay = $redisServer->withLatency();
$drivers = [
    'phpredis' => fn () => $redisServer->phpredis()->echo(...),
    'phpredis with latency' => fn () => $relay->phpredis()->echo(...),
    'mysqli' => function () use ($mariadb) {
        $link = $mariadb->mysqli();
        return fn ($text) => $link->query("SELECT '$text'")->fetch_column();
    },
    'PDO' => function () use ($mariadb) {
        $pdo = $mariadb->pdo();
        return fn ($text) => $pdo->query("SELECT '$text'")->fetchColumn();
    },
];
foreach ($drivers as $name => $open) {
    show($name, Scope::map(range(1, 8), function ($task) use ($open) {
        $questions = array_map(fn ($round) => "$task-$round", range(1, 50));
        return array_map($open(), $questions) === $questions;
    }) === array_fill(0, 8, true));
}

$asking = new Redis();
$listener = stream_socket_server('tcp://127.0.0.1:0');
$asking->connect(...explode(':', stream_socket_get_name($listener, false)));
$peer = stream_socket_accept($listener);
stream_set_blocking($peer, false);
show('during a long computation', together(fn () => $asking->echo('a'), function () use ($peer) {
    for ($end = time() + 20; !($arrived = fread($peer, 100) !== '') && time() < $end;) {
        // Nothing here waits.
    }
    fwrite($peer, "$1\r\na\r\n");
    return $arrived;
}));

$asks = array_map($drivers['phpredis'], range(1, 8));
show('after a failure', thrown(fn () => Scope::map(array_keys($asks), function ($index) use ($asks) {
    while ($asks[$index]('a') && $index > 0) {
        Scope::sleep(0.001);
    }
    throw new DomainException();
})));
?>
--EXPECT--
phpredis: true
phpredis with latency: true
mysqli: true
PDO: true
during a long computation: ["a",true]
after a failure: DomainException
