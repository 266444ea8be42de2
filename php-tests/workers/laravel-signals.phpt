--TEST--
queue:work --concurrency reserves only what it runs, and finishes that when it is stopped or paused
--SKIPIF--
<?php
require __DIR__ . '/../support/laravel-queue.php';
QueueApplication::needs();
?>
--FILE--
<?php
require __DIR__ . '/../support/laravel-queue.php';
$app = new QueueApplication(Site::start(), Server::redis());
$start = function (string $driver, ?int $concurrency) use ($app) {
    $app->reset($driver);
    $app->push(array_fill_keys(range('a', 'e'), 'waits'));
    $worker = $app->work($concurrency);
    $app->await('start ', $concurrency ?? 1);
    return $worker;
};
$end = fn ($worker) => [$worker->wait(), $app->sorted('end '), $app->queued(), array_slice($app->notes(), -1)];

foreach ([['redis', null], ['redis', 3], ['database', 3]] as [$driver, $concurrency]) {
    echo $driver, ' ', $concurrency ?? 'stock', "\n";
    $worker = $start($driver, $concurrency);
    show('reserved', $app->queued());
    $worker->signal(SIGTERM);
    $app->open();
    show('SIGTERM', $end($worker));
    $tellsJobs ??= (bool) $app->notes('interrupted ');
    show('told as by the stock worker', $app->sorted('interrupted ') === ($tellsJobs ? $app->sorted('end ') : []));

    $worker = $start($driver, $concurrency);
    $app->artisan('queue:restart')->wait();
    $app->open();
    show('restart', $end($worker));

    $worker = $start($driver, $concurrency)->signal(SIGUSR2);
    $app->open();
    $app->await('JobProcessed ', $concurrency ?? 1);
    show('paused', after(200) ?? $app->queued());
    $worker->signal(SIGCONT);
    $app->await('JobProcessed ', 5);
    show('resumed', $end($worker->signal(SIGTERM)));
}

$app->reset('redis');
$worker = $app->work(3, '--sleep=500', '--timeout=0');
$app->await('looping');
show('SIGTERM ends --sleep', $worker->signal(SIGTERM)->wait());

$app->reset('redis', ['block_for' => 500]);
$app->push(['a' => 'waits']);
$worker = $app->work(3);
$app->await('start a');
after(100) ?? $app->open();
$app->await('JobProcessed a');
show('a blocking pop holds up no job', $app->queued());
?>
--EXPECT--
redis stock
reserved: [4,1]
SIGTERM: [0,["a"],[4,0],["WorkerStopping 0"]]
told as by the stock worker: true
restart: [0,["a"],[4,0],["WorkerStopping 0"]]
paused: [4,0]
resumed: [0,["a","b","c","d","e"],[0,0],["WorkerStopping 0"]]
redis 3
reserved: [2,3]
SIGTERM: [0,["a","b","c"],[2,0],["WorkerStopping 0"]]
told as by the stock worker: true
restart: [0,["a","b","c"],[2,0],["WorkerStopping 0"]]
paused: [2,0]
resumed: [0,["a","b","c","d","e"],[0,0],["WorkerStopping 0"]]
database 3
reserved: [2,3]
SIGTERM: [0,["a","b","c"],[2,0],["WorkerStopping 0"]]
told as by the stock worker: true
restart: [0,["a","b","c"],[2,0],["WorkerStopping 0"]]
paused: [2,0]
resumed: [0,["a","b","c","d","e"],[0,0],["WorkerStopping 0"]]
SIGTERM ends --sleep: 0
a blocking pop holds up no job: [0,0]
