--TEST--
In a cancelled scope a call that can make progress does, and one that must wait throws
--EXTENSIONS--
openssl
--FILE--
<?php

namespace Phaenon\Tests;

use Amp\DeferredCancellation;
use Phaenon\Concurrent\Scope;
use phasync\hooked;

require __DIR__ . '/../support/faults.php';

$cancelled = function ($call) {
    $source = new DeferredCancellation();
    $source->cancel();
    return Scope::run(fn () => outcome($call), cancellation: $source->getCancellation());
};

on_each(['tcp', 'unix', 'tls', 'fifo'], [
    'ready' => fn ($reader, $writer) => $cancelled(fn () => [
        hooked\fwrite($writer, "ab\ncd"),
        hooked\fgets($reader),
        hooked\fread($reader, 2),
        hooked\fread(non_blocking($reader), 1),
        hooked\flock(tmpfile(), LOCK_EX),
    ]),
    'not ready, twice' => fn ($reader, $writer)
        => $cancelled(fn () => [outcome(fn () => hooked\fgetc($reader)), outcome(fn () => hooked\fgetc($reader))]),
    'data and cancellation at once' => function ($reader, $writer) {
        $outcome = cancel(fn () => hooked\fgets($reader), fn () => fwrite($writer, "line\n"));
        return $outcome === 'cancelled' ? show(hooked\fgets($reader)) : $outcome;
    },
    'cancelled while waiting for a turn' => function ($reader, $writer) {
        $first = parked(fn () => hooked\fgets($reader));
        $second = cancel(fn () => hooked\fgets($reader));
        $third = parked(fn () => hooked\fgets($reader));
        fwrite($writer, "a\nb\n");
        return "{$first->await()} $second {$third->await()}";
    },
    'cancelled while holding the turn' => function ($reader, $writer) {
        fwrite($writer, 'half ');
        $first = Scope::spawn(fn () => outcome(fn () => Scope::run(fn () => hooked\fgets($reader), timeout: 0.05)));
        $second = Scope::spawn(fn () => outcome(fn () => hooked\fgets($reader)));
        $first->await();
        fwrite($writer, "rest\n");
        return "{$first->await()} {$second->await()}";
    },
]);
?>
--EXPECT--
ready: [5,"ab\n","cd","",true]
not ready, twice: ["cancelled","cancelled"]
data and cancellation at once: "line\n"
cancelled while waiting for a turn: "a\n" cancelled "b\n"
cancelled while holding the turn: cancelled "half rest\n"
