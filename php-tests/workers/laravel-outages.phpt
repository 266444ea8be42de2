--TEST--
A worker that is killed, or whose server restarts, loses no job, and repeats only those that were running
--SKIPIF--
<?php
require __DIR__ . '/../support/laravel-queue.php';
QueueApplication::needs();
needs(['pdo_pgsql'], ['initdb', 'postgres']);
?>
--FILE--
<?php
use function Phaenon\Tests\{eventually, signal_process};

require __DIR__ . '/../support/laravel-queue.php';
$app = new QueueApplication(Site::start('pgsql'), Server::redis());

/** Leaves `a` done, `b` to `d` running, and `e` waiting. */
$start = function (string $driver, ?int $concurrency = 3) use ($app) {
    $app->reset($driver);
    $app->push(['a' => 'pass'] + array_fill_keys(range('b', 'e'), 'waits'));
    $worker = $app->work($concurrency, '--tries=2');
    $app->await('start ', ($concurrency ?? 1) + 1);
    return $worker;
};
/** As a supervisor would, once `retry_after` has passed. */
$finish = function () use ($app) {
    $app->open();
    $app->site->connect()->exec('UPDATE jobs SET reserved_at = 1 WHERE reserved_at > 0');
    $app->ask('ZUNIONSTORE queues:default:reserved 1 queues:default:reserved WEIGHTS 0');
    $app->work(3, '--tries=2', '--stop-when-empty')->wait();
    return [implode($app->sorted('start ')), $app->failures(), $app->queued()];
};
$restartRedis = function (Closure $meanwhile) use ($app) {
    static $earlier = [];
    $app->ask('SHUTDOWN SAVE');
    $meanwhile();
    // It keeps the folder from being removed.
    $earlier[] = clone $app->redis;
    unlink("{$app->redis->directory}/log");
    (fn () => $this->start('Ready to accept connections', [
        Server::program('redis-server'), '--bind', $this->host, '--port', $this->port, '--protected-mode', 'no',
    ]))->call($app->redis);
};

foreach (['redis', 'database'] as $driver) {
    $start($driver)->signal(SIGKILL)->wait();
    show("killed, on $driver", $finish());
}

foreach ([null, 3] as $concurrency) {
    $worker = $start('redis', $concurrency);
    $restartRedis(function () use ($app, $worker, $concurrency) {
        $app->open('b');
        // Neither can tell Redis that it is done, and both die of asking it whether to restart.
        $app->await('JobExceptionOccurred b');
        $concurrency || $worker->wait();
    });
    $app->open();
    $concurrency && $app->await('JobProcessed [cd]', 2);
    $worker->isRunning() && $worker->signal(SIGTERM)->wait();
    show('Redis restarts under ' . ($concurrency ?? 'stock'), $finish());

    // PostgreSQL restarts when one of its processes crashes.
    $worker = $start('database', $concurrency);
    [$doomed, $witness] = [$app->site->connect(), $app->site->connect()];
    signal_process($doomed->query('SELECT pg_backend_pid()')->fetchColumn(), SIGKILL);
    $works = function (Closure $connect) {
        try {
            return (bool) $connect()->query('SELECT 1');
        } catch (PDOException) {
            return false;
        }
    };
    eventually(fn () => !$works(fn () => $witness)) && eventually(fn () => $works($app->site->connect(...)));
    $app->open();
    $app->await('JobProcessed ', 5);
    $worker->signal(SIGTERM)->wait();
    show('PostgreSQL restarts under ' . ($concurrency ?? 'stock'), $finish());
}

// With its cache elsewhere, Laravel 8's worker outlives the outage. No job may get a connection that this has broken.
$app->configure(cache: ['default' => 'array', 'stores' => ['array' => ['driver' => 'array']]]);
$worker = $start('redis');
$restartRedis(function () use ($app) {
    $app->open('b');
    eventually(fn () => str_contains(file_get_contents("$app->folder/log"), 'ERROR'));
});
$app->push(array_fill_keys(range('f', 'k'), 'waits'));
$app->open();
eventually(fn () => count($app->notes('JobProcessed ')) === 10 || !$worker->isRunning());
$worker->isRunning() && $worker->signal(SIGTERM);
show('later jobs', [$worker->wait(), $finish()]);
?>
--EXPECT--
killed, on redis: ["abbccdde",[],[0,0]]
killed, on database: ["abbccdde",[],[0,0]]
Redis restarts under stock: ["abbcde",[],[0,0]]
PostgreSQL restarts under stock: ["abcde",[],[0,0]]
Redis restarts under 3: ["abbcde",[],[0,0]]
PostgreSQL restarts under 3: ["abcde",[],[0,0]]
later jobs: [0,["abbcdefghijk",[],[0,0]]]
