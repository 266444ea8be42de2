--TEST--
settle() returns completed futures, and a failure cancels nothing
--FILE--
<?php
use Amp\Future;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

$tasks = ['slow' => later(3, 1), 'bad' => later(0, new Exception('bad')), 7 => later(1, new Error('worse'))];
foreach ([null, 1] as $limit) {
    foreach (Scope::settle(items: $tasks, task: fn ($task) => $task(), limit: $limit) as $key => $future) {
        report($key . ($future instanceof Future && $future->isComplete() ? '' : ' (pending)'), $future->await(...));
    }
}

$running = 0;
$futures = Scope::settle(range(1, 6), function () use (&$running) {
    $seen = ++$running;
    Scope::sleep(0);
    $running--;
    return $seen;
}, 2);
report('most at once', fn () => max(Scope::all($futures)));
report('empty', fn () => Scope::settle([], fn () => 1));

report('enclosing scope', fn () => Scope::run(function () {
    Scope::settle([1], later(0, new Exception('never looked at')));
    Scope::sleep(0.001);
    return Scope::cancelled();
}));

$futures = Scope::settle([0.01, NEVER], fn ($timeout) => Scope::run(fn () => Scope::sleep(0.2), $timeout));
report("an item's own deadline", $futures[0]->await(...));
report('the other item', $futures[1]->await(...));

report('ambient deadline', fn () => Scope::run(fn () => Scope::settle(['item'], fn ($name) => stuck($name)()), 0.05));
?>
--EXPECT--
slow: 1
bad: throws Exception(bad)
7: throws Error(worse)
slow: 1
bad: throws Exception(bad)
7: throws Error(worse)
most at once: 2
empty: []
enclosing scope: false
an item's own deadline: throws Cancelled < Timeout
the other item: null
item is cancelled
ambient deadline: throws Cancelled < Timeout
