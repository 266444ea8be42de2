--TEST--
pcntl_wait does not take the child of a sibling's exec
--EXTENSIONS--
pcntl
--FILE--
<?php

namespace Phaenon\Tests;

use Phaenon\Concurrent\Scope;
use phasync\hooked;

require __DIR__ . '/../support/faults.php';

Scope::run(function () {
    $process = proc_open('read line; exit 5', [['pipe', 'r']], $pipes);
    $pid = proc_get_status($process)['pid'];
    $waiter = parked(fn () => [hooked\pcntl_wait($status) === $pid, pcntl_wexitstatus($status)]);
    hooked\exec('(sleep 0.1; echo late) & exit 3', $output, $status);
    echo "exec: $status\n";
    fclose($pipes[0]);
    echo "pcntl_wait: {$waiter->await()}\n";

    $exec = parked(fn () => [hooked\exec('(sleep 0.2; echo late) & exit 3', $output, $status), $status]);
    for ($taken = 0; !$exec->isComplete(); Scope::sleep(0.005)) {
        $taken += pcntl_waitpid(-1, $status, WNOHANG) > 0 ? 1 : 0;
    }
    echo "a reaping loop takes $taken, and exec gives {$exec->await()}\n";
}, timeout: 20);
?>
--EXPECT--
exec: 3
pcntl_wait: [true,5]
a reaping loop takes 0, and exec gives ["late",3]
