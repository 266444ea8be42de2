--TEST--
A job's timeout ends that job alone, with the stock worker's handling
--SKIPIF--
<?php
require __DIR__ . '/../support/laravel-queue.php';
QueueApplication::needs();
?>
--FILE--
<?php
require __DIR__ . '/../support/laravel-queue.php';
$app = new QueueApplication(Site::start(), Server::redis());
$notesOfLate = fn () => array_values(preg_grep('/^\w+ late\b/', $app->notes()));

$app->reset('database');
$app->push(['late' => ['does' => 'waits', 'timeout' => 1]]);
show('the stock worker dies', $app->work(null)->wait());
$stock = [$notesOfLate(), preg_replace('/^late /', '', $app->failures())[0]];

$app->reset('database');
$app->push([
    'sleeper' => 'sleeps',
    'patient' => ['does' => 'waits', 'timeout' => 0],
    'late' => ['does' => 'waits', 'timeout' => 1],
    'stubborn' => ['does' => 'catchesAll', 'timeout' => 1],
    'writer' => ['does' => 'waitsInTransaction', 'timeout' => 1],
    'again' => ['does' => 'waits', 'timeout' => 1, 'tries' => 2],
    'strict' => ['does' => 'waits', 'timeout' => 1, 'tries' => 2, 'failOnTimeout' => true],
]);
$worker = $app->work(20, '--stop-when-empty');
$app->await('JobFailed ', 4);
$app->open('patient');
show('ours goes on', [$worker->wait(), $app->sorted('end '), $app->notes('woken')]);
show('failed', str_replace(" $stock[1]", '', $app->failures()));
show('the same events', $notesOfLate() === $stock[0] ?: [$notesOfLate(), $stock[0]]);
show('left reserved for its next try', $app->queued());
show('rolled back', $app->site->takeOrders());

$app->reset('redis');
$app->push(['victim' => 'outlastsHog', 'hog' => 'computes', 'next' => 'pass']);
$status = $app->work(2, '--timeout=3', '--stop-when-empty')->wait();
show('one that computes', [$status, $app->sorted('end '), str_replace(" $stock[1]", '', $app->failures())]);
?>
--EXPECT--
the stock worker dies: -9
ours goes on: [0,["patient","sleeper"],[]]
failed: ["late","strict","stubborn","writer"]
the same events: true
left reserved for its next try: [0,1]
rolled back: []
one that computes: [0,["next","victim"],["hog"]]
