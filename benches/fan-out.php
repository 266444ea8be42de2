<?php

// 1,000 Redis and PostgreSQL calls: in turn on one connection, and fanned out over a pool that is already connected.
// Usage: php -d extension=phaenon fan-out.php, with phpredis, pdo_pgsql and both servers installed.

declare(strict_types=1);

use Phaenon\Concurrent\Pool;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../php-tests/support/servers.php';

const CALLS = 1000;
const CONNECTIONS = 20;

/** The median of five runs. */
function milliseconds(Closure $work): float
{
    for ($times = []; count($times) < 5;) {
        $start = hrtime(true);
        $work() === range(1, CALLS) or throw new LogicException('a call got a wrong answer');
        $times[] = (hrtime(true) - $start) / 1e6;
    }
    sort($times);

    return $times[2];
}

function compare(string $name, Closure $connect, Closure $call): void
{
    [$single, $pool] = [$connect(), new Pool($connect, CONNECTIONS)];
    Scope::map(range(1, CONNECTIONS), fn () => $pool->use(fn () => Scope::sleep(0.5)));

    $inTurn = milliseconds(fn () => array_map(fn (int $i) => $call($single, $i), range(1, CALLS)));
    $fannedOut = milliseconds(fn () => Scope::map(
        range(1, CALLS),
        fn (int $i) => $pool->use(fn (object $connection) => $call($connection, $i)),
        limit: CONNECTIONS,
    ));
    printf("%-26s in turn %7.1f ms  fanned out %6.1f ms  %5.2fx\n", $name, $inTurn, $fannedOut, $inTurn / $fannedOut);
}

[$redis, $postgres] = [Server::redis(), Server::postgres()];
$toRedis = function () use ($redis): Redis {
    ($client = new Redis())->connect($redis->host, $redis->port);

    return $client;
};
$toPostgres = fn (): PDO => new PDO("pgsql:host=$postgres->host;port=$postgres->port;dbname=postgres", 'test');

compare('Redis ECHO', $toRedis, fn (Redis $client, int $i) => (int) $client->echo("$i"));
compare('PostgreSQL SELECT', $toPostgres, fn (PDO $db, int $i) => $db->query("SELECT $i")->fetchColumn());
compare('PostgreSQL, 1 ms of sleep', $toPostgres, fn (PDO $db, int $i) => $db
    ->query("SELECT $i FROM pg_sleep(0.001)")
    ->fetchColumn());
