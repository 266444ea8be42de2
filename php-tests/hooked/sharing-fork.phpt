--TEST--
In a forked child, the code around the forking task keeps its place in a stream
--EXTENSIONS--
pcntl
--FILE--
<?php

namespace Phaenon\Tests;

use Phaenon\Concurrent\Scope;
use phasync\hooked;

require __DIR__ . '/../support/faults.php';

/** Returns in the child, and in the parent only once the child has ended, with no task run meanwhile. */
function fork(): bool
{
    $pid = pcntl_fork();
    while ($pid !== 0 && pcntl_waitpid($pid, $status, WNOHANG) === 0) {
        hrtime();
    }
    return $pid === 0;
}

function send_in_child($writer): void
{
    fork() ? fwrite($writer, "one\ntwo\n") : exit;
}

[$reader, $writer] = pair();
Scope::run(function () use ($reader, $writer) {
    $inner = Scope::spawn(fn () => Scope::run(function () use ($reader, $writer) {
        Scope::spawn(fn () => send_in_child($writer));
        return hooked\fgets($reader);
    }));
    $line = outcome(fn () => hooked\fgets($reader));
    echo "inside: $line\nqueued: ", outcome($inner->await(...)), "\n";
}, timeout: 10);
?>
--EXPECT--
inside: "one\n"
queued: "two\n"
