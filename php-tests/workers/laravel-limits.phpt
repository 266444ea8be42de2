--TEST--
queue:work --concurrency stops at its limits as the stock worker does
--SKIPIF--
<?php
require __DIR__ . '/../support/laravel-queue.php';
QueueApplication::needs();
?>
--FILE--
<?php
require __DIR__ . '/../support/laravel-queue.php';
$app = new QueueApplication(Site::start(), Server::redis());

$cases = [
    '--max-jobs=3' => array_fill_keys(range('a', 'e'), 'pass'),
    '--once' => ['a' => 'pass', 'b' => 'pass'],
    '--max-time=1' => ['a' => 'pass'],
    '--memory=64' => ['a' => 'grows', 'b' => 'pass'],
];
foreach ($cases as $option => $jobs) {
    $outcomes = [];
    foreach ([null, 20] as $concurrency) {
        $app->reset('redis');
        $app->push($jobs);
        $status = $app->work($concurrency, $option)->wait();
        $outcomes[] = [$status, $app->sorted('end '), $app->queued(), $app->notes('WorkerStopping ')];
    }
    show($option, $outcomes[0] === $outcomes[1] ? $outcomes[1] : $outcomes);
}
foreach (['0', '-1', '2.5', 'many', ''] as $bad) {
    $worker = $app->artisan('queue:work', "--concurrency=$bad");
    show("'$bad'", [$worker->wait(), str_contains($worker->output(), 'must be a whole number above 0')]);
}
?>
--EXPECT--
--max-jobs=3: [0,["a","b","c"],[2,0],["0"]]
--once: [0,["a"],[1,0],[]]
--max-time=1: [0,["a"],[0,0],["0"]]
--memory=64: [12,["a"],[1,0],["12"]]
'0': [1,true]
'-1': [1,true]
'2.5': [1,true]
'many': [1,true]
'': [1,true]
