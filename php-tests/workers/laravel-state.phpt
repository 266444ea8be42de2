--TEST--
Scoped instances, the user, the locale and the log context are each job's own, and singletons are built once
--SKIPIF--
<?php
require __DIR__ . '/../support/laravel-queue.php';
QueueApplication::needs();
?>
--FILE--
<?php
require __DIR__ . '/../support/laravel-queue.php';
$app = new QueueApplication(Site::start(), Server::redis());

$app->reset('redis');
$app->push(array_fill_keys(['ann', 'bob', 'cy'], 'keepsState'));
$worker = $app->work(2, '--stop-when-empty');
$app->await('ready ', 2);
$app->open();
show('status', [$worker->wait(), $app->failures()]);
echo implode("\n", $app->sorted('state ')), "\n";
show('built', $app->notes('built '));
$lines = preg_filter('/.*INFO: |"/', '', array_map(trim(...), file("$app->folder/log")));
sort($lines);
show('log', $lines);

$app->reset('database');
$origin = Server::http();
$app->push(array_fill_keys(range('a', 't'), ['does' => 'call', 'url' => $origin->url('/meet/all/20/x')]));
show('twenty at once', [$app->work(20, '--stop-when-empty')->wait(), count($app->notes('end ')), $app->queued()]);
?>
--EXPECT--
status: [0,[]]
["ann",["en",null,false,[]],["ann"],true]
["bob",["en",null,false,[]],["bob"],true]
["cy",["en",null,false,[]],["cy"],true]
built: ["rates"]
log: ["ann {ann:1}","bob {bob:1}","cy {cy:1}"]
twenty at once: [0,20,[0,0]]
