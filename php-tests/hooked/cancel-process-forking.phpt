--TEST--
No descendant outlives a cancelled process call, also if it is being started at that moment
--SKIPIF--
<?php
require_once __DIR__ . '/../support/common.php';
under_valgrind() && die('skip valgrind keeps the signals of the shells that it runs blocked');
?>
--FILE--
<?php

namespace Phaenon\Tests;

use Phaenon\Concurrent\Scope;
use phasync\hooked;

require __DIR__ . '/../support/faults.php';

/** Each descendant inherits a socket, whose other end sees EOF only when all are gone. */
function fate($socket)
{
    stream_set_timeout($socket, 10);
    fgets($socket);
    return feof($socket) ? 'all gone' : 'some left';
}

foreach (['' => 'TERM', "trap '' TERM;" => 'KILL'] as $trap => $signal) {
    $outcomes = [];
    for ($round = 0; $round < 5; $round++) {
        [$ours, $theirs] = pair();
        $forks = "$trap for i in $(seq 500); do sleep 20 & [ \$i = 5 ] && echo; done; wait";
        $process = proc_open($forks, [1 => $theirs], $pipes);
        fclose($theirs);
        $outcome = cancel(fn () => hooked\proc_close($process), fn () => fgets($ours));
        $outcomes[] = "$outcome, " . fate($ours);
    }
    echo "$signal: ", implode('; ', array_unique($outcomes)), "\n";
}

// A shell forks with its signals blocked. These deadlines fall around the time when it does.
[$ours, $theirs] = pair();
$start = microtime(true);
exec('true');
$startUp = microtime(true) - $start;
for ($round = 1; $round <= 1000; $round++) {
    $call = fn () => hooked\proc_close(proc_open('sleep 20; true', [1 => $theirs], $pipes));
    outcome(fn () => Scope::run($call, timeout: min($startUp, 0.005) * $round / 500));
}
unset($call);
fclose($theirs);
echo 'at the start: ', fate($ours), "\n";
?>
--EXPECT--
TERM: cancelled, all gone
KILL: cancelled, all gone
at the start: all gone
