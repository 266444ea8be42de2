--TEST--
When nothing can ever wake, the waiter gets an Error that shows where each task waits
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

function deadlock(Closure $body, array &$lines): void
{
    $error = caught(fn () => Scope::run($body));
    echo $error::class, ' ', substr($error->getMessage(), 0, 8);
    foreach ($lines as $name => $line) {
        echo preg_match('/' . preg_quote(__FILE__, '/') . ":$line\\b/", $error->getMessage()) ? " $name" : " no $name";
    }
    echo ', tasks left: ', count(Scope::tasks()), "\n";
    $lines = [];
}

$lines = [];
deadlock(function () use (&$lines) {
    $a = Scope::spawn(function () use (&$b, &$lines) {
        $lines['a'] = __LINE__ + 1;
        $b->await();
    });
    $b = Scope::spawn(function () use ($a, &$lines) {
        try {
            $lines['b'] = __LINE__ + 1;
            $a->await();
        } finally {
            echo "b unwinds\n";
        }
    });
}, $lines);

deadlock(function () use (&$lines) {
    $task = Scope::spawn(function () use (&$task, &$lines) {
        Scope::sleep(0.01);
        $lines['task'] = __LINE__ + 1;
        $task->await();
    });
    $lines['body'] = __LINE__ + 1;
    Scope::all([$task]);
}, $lines);

report('a deadline ends a cancellable cycle', fn () => Scope::run(function () {
    $task = Scope::spawn(function () use (&$task) {
        Scope::all([$task]);
    });
}, timeout: 0.02));

report('next scope', fn () => Scope::map([1], later(1, 'fine')));
?>
--EXPECT--
b unwinds
Error Deadlock a b, tasks left: 0
Error Deadlock body task, tasks left: 0
a deadline ends a cancellable cycle: throws Cancelled < Timeout
next scope: ["fine"]
