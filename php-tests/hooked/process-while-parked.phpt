--TEST--
A process is closed or dropped while a task is parked on its pipe
--FILE--
<?php

namespace Phaenon\Tests;

use Phaenon\Concurrent\Scope;
use phasync\hooked;

require __DIR__ . '/../support/faults.php';

$cat = fn (&$pipes) => proc_open('cat; exit 3', [['pipe', 'r'], ['pipe', 'w']], $pipes);
$cases = [
    'proc_close' => function () use ($cat) {
        $process = $cat($pipes);
        $task = parked(fn () => hooked\fgets($pipes[1]));
        return proc_close($process) . ", {$task->await()}";
    },
    'hooked proc_close' => function () use ($cat) {
        $process = $cat($pipes);
        $task = parked(fn () => hooked\fgets($pipes[1]));
        return hooked\proc_close($process) . ", {$task->await()}";
    },
    'dropped' => function () use ($cat) {
        $process = $cat($pipes);
        $task = parked(fn () => hooked\fgets($pipes[1]));
        $process = null;
        return $task->await();
    },
    'collected as garbage' => function () use ($cat) {
        $cycle = (object) ['process' => $cat($pipes)];
        $cycle->self = $cycle;
        $task = parked(fn () => hooked\fgets($pipes[1]));
        $cycle = null;
        gc_collect_cycles();
        return $task->await();
    },
    'terminated' => function () {
        $process = proc_open(['sleep', '20'], [1 => ['pipe', 'w']], $pipes);
        $task = parked(fn () => hooked\fgets($pipes[1]));
        proc_terminate($process, 9);
        return "{$task->await()}, " . hooked\proc_close($process);
    },
    'pclose' => function () {
        $pipe = hooked\popen('sleep 0.3; exit 3', 'r');
        $task = parked(fn () => hooked\fgets($pipe));
        return hooked\pclose($pipe) . ", {$task->await()}";
    },
    'used while a task is in proc_close' => function () {
        $process = proc_open('sleep 0.3; exit 3', [], $pipes);
        $task = parked(fn () => hooked\proc_close($process));
        return outcome(fn () => proc_get_status($process)) . ', ' . outcome(fn () => proc_close($process))
            . ", {$task->await()}";
    },
    'used while a task is in pclose' => function () {
        $pipe = hooked\popen('sleep 0.3; exit 3', 'r');
        $task = parked(fn () => hooked\pclose($pipe));
        return outcome(fn () => hooked\fgets($pipe)) . ", {$task->await()}";
    },
    'each close gets its own status' => fn () => show(Scope::map(range(1, 6), fn ($n) => $n % 2
        ? hooked\pclose(hooked\popen('sleep 0.0' . 7 - $n . "; exit $n", 'r'))
        : hooked\proc_close(proc_open('sleep 0.0' . 7 - $n . "; exit $n", [], $pipes)))),
    'the streams of a parked exec, found through get_resources' => function () {
        $before = get_resources('stream');
        $task = parked(fn () => hooked\shell_exec('sleep 0.2; echo out'));
        $own = tmpfile();
        $closed = array_map('fclose', array_diff_key(get_resources('stream'), $before));
        return show(array_keys($closed) === [(int) $own]) . ", {$task->await()}";
    },
];
foreach ($cases as $name => $case) {
    echo "$name: ", Scope::run($case, timeout: 20), "\n";
}
?>
--EXPECT--
proc_close: 3, false
hooked proc_close: 3, false
dropped: false
collected as garbage: false
terminated: false, 9
pclose: 3, false
used while a task is in proc_close: TypeError, TypeError, 3
used while a task is in pclose: TypeError (closed stream), 3
each close gets its own status: [1,2,3,4,5,6]
the streams of a parked exec, found through get_resources: true, "out\n"
