--TEST--
A cancelled write leaves a prefix of its data, and later writes arrive intact
--EXTENSIONS--
openssl
--FILE--
<?php

namespace Phaenon\Tests;

use Phaenon\Concurrent\Scope;
use phasync\hooked;

require __DIR__ . '/../support/faults.php';

$write = fn ($call) => function ($reader, $writer) use ($call) {
    $flood = str_repeat('0123456789', FLOOD >> 3);
    $outcome = cancel(fn () => $call($writer, $flood));
    $healthy = is_blocking($writer) && !(stream_get_meta_data($writer)['timed_out'] ?? false) && !error_get_last();
    Scope::spawn(fn () => [hooked\fwrite($writer, 'a'), hooked\fwrite($writer, str_repeat('b', 50_000) . "\n")]);
    $prefix = rtrim($received = hooked\fgets($reader), "ab\n");
    $intact = str_starts_with($flood, $prefix) && $received === $prefix . 'a' . str_repeat('b', 50_000) . "\n";
    return $outcome . ($healthy ? '' : ', damaged') . ($intact ? ', intact' : ', garbled');
};

on_each(['tcp', 'unix', 'tls', 'pipe', 'fifo'], [
    'fwrite' => $write(hooked\fwrite(...)),
    'stream_copy_to_stream' => $write(fn ($writer, $data) => hooked\stream_copy_to_stream(file_with($data), $writer)),
]);
on_each(['tcp', 'tls'], [
    'then a read and a close' => function ($reader, $writer) {
        $outcome = cancel(fn () => hooked\fwrite($writer, str_repeat('.', FLOOD * 2)));
        fwrite($reader, "reply\n");
        return "$outcome, " . show([hooked\fgets($writer), hooked\fclose($writer)]);
    },
]);
?>
--EXPECT--
fwrite: cancelled, intact
stream_copy_to_stream: cancelled, intact
then a read and a close: cancelled, ["reply\n",true]
