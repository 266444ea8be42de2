--TEST--
Closing a stream fails the calls that are parked in it
--EXTENSIONS--
openssl
--FILE--
<?php

namespace Phaenon\Tests;

use Phaenon\Concurrent\Scope;
use phasync\hooked;

require __DIR__ . '/../support/faults.php';

$closing = fn ($call, $close = 'fclose') => function ($reader, $writer) use ($call, $close) {
    $task = parked(fn () => $call($reader));
    $closed = $close($reader);
    $reusingTheNumber = [...pair(), ...pair()];
    array_map(fn ($stream) => fwrite($stream, "not yours\n"), $reusingTheNumber);
    // TLS has its own way to report an error: no data.
    return show($closed) . ', ' . (in_array($task->await(), ['false', '""', '0'], true) ? 'fails' : $task->await());
};
$transports = ['tcp', 'unix', 'tls', 'pipe', 'fifo'];

on_each($transports, [
    'fread' => $closing(fn ($stream) => hooked\fread($stream, 10)),
    'fgets, hooked fclose' => $closing(hooked\fgets(...), hooked\fclose(...)),
    'fgets, pclose' => $closing(hooked\fgets(...), fn ($stream) => is_int(pclose($stream))),
    'fgetcsv' => $closing(fn ($stream) => hooked\fgetcsv($stream, escape: '')),
    'stream_get_contents' => $closing(hooked\stream_get_contents(...)),
    'stream_copy_to_stream' => $closing(fn ($stream) => hooked\stream_copy_to_stream($stream, tmpfile())),
    'the stream under a wrapper' => $closing(fn ($stream) => hooked\fgets(Relay::over($stream))),
    'a wrapper' => fn ($reader, $writer) => $closing(hooked\fgets(...))(Relay::over($reader), $writer),
    'a reader and those behind it' => function ($reader, $writer) {
        $tasks = array_map(fn () => parked(fn () => hooked\fgets($reader)), range(1, 3));
        fclose($reader);
        return implode(', ', array_unique(Scope::all($tasks)));
    },
    'fwrite stops short' => function ($reader, $writer) {
        $task = parked(fn () => @hooked\fwrite($writer, payload(FLOOD * 2)) < FLOOD * 2);
        return show(fclose($writer)) . ", {$task->await()}";
    },
    'the target of a copy' => function ($reader, $writer) {
        $target = tmpfile();
        $task = parked(fn () => hooked\stream_copy_to_stream($reader, $target, 4));
        Scope::spawn(fn () => fwrite($writer, 'data'));
        return show(fclose($target)) . ', ' . (in_array($task->await(), ['false', '0'], true) ? 'fails' : 'copies');
    },
    'closed by two tasks' => function ($reader, $writer) {
        $task = parked(fn () => hooked\fgets($reader));
        return implode(', ', Scope::map([1, 2], fn () => outcome(fn () => fclose($reader))));
    },
]);
on_each(['tcp', 'unix', 'fifo'], [
    'stream_select' => function ($reader, $writer) {
        $task = parked(function () use ($reader) {
            [$read, $none] = [[$reader], null];
            return @hooked\stream_select($read, $none, $none, null);
        });
        return show(fclose($reader)) . ', ' . ($task->await() === 'cancelled' ? 'hung' : 'woken');
    },
]);

Scope::run(function () {
    $server = listen()[0];
    $task = parked(fn () => @hooked\stream_socket_accept($server, -1));
    echo 'stream_socket_accept: ', show(fclose($server)), ", {$task->await()}\n";

    flock($holder = file_with(''), LOCK_EX);
    $file = fopen(stream_get_meta_data($holder)['uri'], 'r');
    $task = parked(fn () => hooked\flock($file, LOCK_EX));
    echo 'flock: ', show(fclose($file)), ", {$task->await()}\n";
}, timeout: 20);
?>
--EXPECT--
fread: true, fails
fgets, hooked fclose: true, fails
fgets, pclose: true, fails
fgetcsv: true, fails
stream_get_contents: true, fails
stream_copy_to_stream: true, fails
the stream under a wrapper: true, fails
a wrapper: true, fails
a reader and those behind it: false
fwrite stops short: true, true
the target of a copy: true, fails
closed by two tasks: true, true
stream_select: true, woken
stream_socket_accept: true, false
flock: true, false
