--TEST--
Per-task properties cost a switch only what the task has used, and leave nothing behind
--SKIPIF--
<?php getenv('VARIANT') && die('skip the JIT, Xdebug and valgrind each add a cost of their own'); ?>
--INI--
memory_limit=1G
--FILE--
<?php
require __DIR__ . '/../support/linear.php';

use Phaenon\Concurrent\PerTask;
use Phaenon\Concurrent\Scope;

final class Item
{
    #[PerTask] public array $log = [];
}

growth('an object for each task, changed before its spawn', 500, function (int $count) {
    $done = 0;
    Scope::run(function () use ($count, &$done) {
        for ($kept = []; count($kept) < $count;) {
            $kept[] = $item = new Item();
            $item->log[] = 1;
            Scope::spawn(function () use ($item, &$done) {
                Scope::sleep(0);
                $done += count($item->log);
            });
        }
    });
    return $done;
});

growth('a task that waits among its objects', 2000, fn (int $count) => Scope::map([1], function () use ($count) {
    for ($kept = []; count($kept) < $count; Scope::sleep(0)) {
        $kept[] = $item = new Item();
        $item->log[] = 1;
    }
    return count($kept);
})[0]);

growth('appending across waits', 5000, function (int $count) {
    $item = new Item();
    return Scope::map([1, 2], function () use ($item, $count) {
        for (; count($item->log) < $count; Scope::sleep(0)) {
            $item->log[] = 1;
        }
        return count($item->log);
    })[0];
});

gc_enable();
Scope::map([1], function () {
    $shared = new Item();
    for ($round = 0; $round < 20_000; $round++) {
        $round === 2000 && $before = memory_get_usage();
        $shared->log = [str_repeat('x', 100) . $round];
        $item = new Item();
        $item->log = $shared->log;
        Scope::map([1], fn () => $shared->log[] = 1);
    }
    echo 'a long task: ', memory_get_usage() - $before < 20_000 ? 'keeps nothing' : 'grows', "\n";
});
?>
--EXPECT--
an object for each task, changed before its spawn: linear
a task that waits among its objects: linear
appending across waits: linear
a long task: keeps nothing
