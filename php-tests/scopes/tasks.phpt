--TEST--
tasks() lists each live task, where it was spawned and what it waits for
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

function list_tasks(string $label): void
{
    echo "$label\n";
    $place = fn ($at) => $at === null ? '-' : str_replace(__FILE__ . ':', 'line ', $at);
    foreach (Scope::tasks() as $task) {
        echo "  {$place($task['spawned'])}, {$task['state']}, ", $task['waitsFor'] ?? '-', ", {$place($task['at'])}\n";
    }
}

Scope::run(function () {
    [$near, $far] = socket_pair();
    $reader = Scope::spawn(function () use ($near) {
        phasync\hooked\fread($near, 1);
    });
    Scope::spawn(function () use ($reader) {
        $reader->await();
    });
    list_tasks('before the first wait');

    $before = Scope::tasks();
    $ids = array_column($before, 'id');
    report('shape', fn () => [array_keys($before), array_keys($before[0]), array_map('gettype', array_unique($ids))]);

    Scope::run(fn () => [Scope::spawn(fn () => list_tasks('from a task of an inner scope'))]);
    report('ids are stable', fn () => array_column(Scope::tasks(), 'id') === $ids);
    fwrite($far, 'x');
});
list_tasks('after the scope');
?>
--EXPECTF--
before the first wait
  line 18, queued, -, -
  line 21, queued, -, -
shape: [[0,1],["id","spawned","state","waitsFor","at"],["integer","integer"]]
from a task of an inner scope
  line 18, waiting, fread(), line 19
  line 21, waiting, %sawait(), line 22
  line 30, running, -, %s
ids are stable: true
after the scope
