--TEST--
queue:work --concurrency retries and fails jobs as the stock worker does, with the same events
--SKIPIF--
<?php
require __DIR__ . '/../support/laravel-queue.php';
QueueApplication::needs();
?>
--FILE--
<?php
require __DIR__ . '/../support/laravel-queue.php';
$app = new QueueApplication(Site::start(), Server::redis());

foreach (['redis', 'database'] as $driver) {
    $outcomes = [];
    foreach ([null, 20] as $concurrency) {
        $app->reset($driver);
        $app->push($jobs = [
            'fine' => 'pass',
            'broken' => 'throws',
            'flaky' => 'throwsOnce',
            'later' => ['does' => 'throws', 'backoff' => 500],
            'limited' => ['does' => 'throws', 'tries' => 9, 'maxExceptions' => 2],
            'released' => 'releases',
            'quitter' => 'givesUp',
            'parent' => 'dispatches',
        ]);
        $status = $app->work($concurrency, '--tries=3', '--stop-when-empty')->wait();
        $notesOf = fn ($name) => array_values(preg_grep("/^\w+ $name\b/", $app->notes()));
        $byJob = array_map($notesOf, [...array_keys($jobs), 'child']);
        $outcomes[] = [$status, $app->failures(), $app->queued(), $app->sorted('end '), $byJob];
    }
    show($driver, $outcomes[0] === $outcomes[1] ? [$status, $app->queued()] : $outcomes);
}
show('failed', $app->failures());
show('ended', $app->sorted('end '));
show('events', $app->notes('(?=JobProcess.* flaky|JobExceptionOccurred flaky)'));
?>
--EXPECT--
redis: [0,[1,0]]
database: [0,[1,0]]
failed: ["broken DomainException","limited DomainException","quitter LengthException"]
ended: ["child of parent","fine","flaky","parent","quitter","released","released"]
events: ["JobProcessing flaky #1","JobExceptionOccurred flaky #1","JobProcessing flaky #2","JobProcessed flaky #2"]
