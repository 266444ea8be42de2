--TEST--
The questions of quick tasks leave together, and before anything that could notice the delay
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
require __DIR__ . '/../support/batches.php';
skip_if_too_slow_to_batch();
needs(['sockets', 'redis', 'mysqli', 'pdo_mysql'], ['redis-server', 'mariadbd']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/plain.php';
require __DIR__ . '/../support/batches.php';

[$redisServer, $mariadb] = [Server::redis(), Server::mariadb()];
$redis = function ($server) {
    $redis = new Redis();
    $redis->connect($server->host, $server->port);
    return $redis->echo(...);
};
$several = fn ($open) => array_map($open, range(0, 7));

$links = $several(fn () => new mysqli($mariadb->host, 'test', '', 'test', $mariadb->port));
$relay = $redisServer->withLatency();
$drivers = [
    'phpredis' => $several(fn () => $redis($redisServer)),
    'phpredis with latency' => $several(fn () => $redis($relay)),
    'mysqli' => $several(fn ($index) => fn ($text) => $links[$index]->query("SELECT '$text'")->fetch_column()),
    'PDO' => $several(function () use ($mariadb) {
        $pdo = new PDO("mysql:host=$mariadb->host;port=$mariadb->port", 'test');
        return fn ($text) => $pdo->query("SELECT '$text'")->fetchColumn();
    }),
];
$corked = watch_corks();

$slowly = fn ($ask) => function ($text) use ($ask) {
    for ($end = hrtime(true) + 600_000; hrtime(true) < $end;) {
        // The next answer should be on its way meanwhile.
    }
    return $ask($text);
};
// This comes first, since batches are on until their first trial.
show('among slow tasks', once_held(array_map($slowly, $drivers['phpredis']), $corked, fn () => null, rounds: 30));

foreach ($drivers as $name => $asks) {
    show("$name, held after the pass", once_held($asks, $corked, fn () => Scope::sleep(0)));
}

$asks = $drivers['phpredis'];
[$near, $far] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
$file = tmpfile();
show('during a long computation', once_held($asks, $corked, function () use ($corked) {
    for ($end = time() + 20; $corked() > 0 && time() < $end;) {
        // Nothing here waits.
    }
}));
show('after a write', once_held($asks, $corked, fn () => fwrite($near, 'a')));
show('after a close', once_held($asks, $corked, fn () => fclose($file)));
show('after a wait that blocks', once_held($asks, $corked, function () {
    $list = [1, 2];
    usort($list, fn () => (int) usleep(1));
}));
show('after an atomic sleep', once_held($asks, $corked, fn () => Scope::atomic(fn () => Scope::sleep(0.0001))));
show('after an atomic question', once_held($asks, $corked, fn ($own) => Scope::atomic(fn () => $asks[$own]('a'))));
show('after a question that is not awaited', once_held($drivers['mysqli'], $corked, function ($own) use ($links) {
    $links[$own]->query('SELECT 1', MYSQLI_ASYNC);
}));

$hasty = $several(function () use ($redisServer) {
    $redis = new Redis();
    $redis->connect($redisServer->host, $redisServer->port, 0, null, 0, 0.08);
    // On a busy machine it may time out for other reasons.
    return fn ($text) => [thrown(fn () => $redis->echo($text)), $text][1];
});
show('with a short timeout', once_held($hasty, watch_corks(), fn () => null, rounds: 5000));
$late = fn ($ask) => fn ($text) => [thrown(fn () => Scope::run(fn () => $ask($text), timeout: 0.08)), $text][1];
$hasty = array_map($late, $several(fn () => $redis($redisServer)));
show('near a deadline', once_held($hasty, watch_corks(), fn () => null, rounds: 5000));

show('after a failure', [thrown(fn () => once_held($asks, $corked, fn () => throw new DomainException())), $corked()]);
$asks = $drivers['PDO'];
register_shutdown_function(fn () => show('after exit', $corked()));
once_held($asks, $corked, fn () => exit);
?>
--EXPECT--
among slow tasks: none was held
phpredis, held after the pass: 0
phpredis with latency, held after the pass: 0
mysqli, held after the pass: 0
PDO, held after the pass: 0
during a long computation: 0
after a write: 0
after a close: 0
after a wait that blocks: 0
after an atomic sleep: 0
after an atomic question: 0
after a question that is not awaited: 0
with a short timeout: none was held
near a deadline: none was held
after a failure: ["DomainException",0]
after exit: 0
