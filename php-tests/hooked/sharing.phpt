--TEST--
Tasks share a stream, and each record arrives once and whole
--EXTENSIONS--
openssl
--FILE--
<?php

namespace Phaenon\Tests;

use Phaenon\Concurrent\Scope;
use phasync\hooked;

require __DIR__ . '/../support/faults.php';

$records = fn ($count, $length) => array_map(fn ($n) => str_repeat(chr(65 + $n), $length) . "\n", range(0, $count - 1));
$whole = fn ($received, $sent) => sort($received) && $received === $sent ? 'once and whole' : 'garbled';

on_each(['tcp', 'unix', 'tls', 'pipe', 'fifo'], [
    'readers' => function ($reader, $writer) use ($records, $whole) {
        Scope::spawn(function () use ($writer, $records) {
            foreach (str_split(implode($records(12, 10)), 7) as $piece) {
                hooked\fwrite($writer, $piece);
                Scope::sleep(0.001);
            }
        });
        $read = fn ($task) => array_map(fn () => match ($task) {
            0 => hooked\fgets($reader),
            1 => hooked\stream_get_line($reader, 0, "\n") . "\n",
            2 => hooked\stream_get_contents($reader, 11),
        }, range(1, 4));
        return $whole(array_merge(...Scope::map([0, 1, 2], $read)), $records(12, 10));
    },
    'writers' => function ($reader, $writer) use ($records, $whole) {
        $sent = $records(4, FLOOD / 2);
        array_map(fn ($record) => Scope::spawn(fn () => hooked\fwrite($writer, $record)), $sent);
        return $whole(array_map(fn () => hooked\fgets($reader), $sent), $sent);
    },
]);
on_each(['tcp', 'unix', 'tls'], [
    'a reader and a writer at each end' => function (...$ends) {
        $flood = payload(FLOOD);
        $read = fn ($end) => Scope::spawn(fn () => hooked\stream_get_contents($end, FLOOD) === $flood);
        $reads = array_map($read, $ends);
        $writes = Scope::map($ends, fn ($end) => hooked\fwrite($end, $flood) === FLOOD);
        return show([...Scope::all($reads), ...$writes, ...array_map(is_blocking(...), $ends)]);
    },
    'a writer leaves while the reader is parked' => function ($near, $far) {
        $write = parked(fn () => hooked\fwrite($near, payload(FLOOD * 2)) === FLOOD * 2);
        $read = parked(fn () => hooked\fgets($near));
        hooked\stream_get_contents($far, FLOOD * 2);
        $write->await();
        hooked\fwrite($far, 'li');
        Scope::sleep(0.01);
        hooked\fwrite($far, "ne\n");
        return "{$write->await()} {$read->await()} " . show(is_blocking($near));
    },
    'a reader leaves while the writer is parked' => function ($near, $far) {
        $read = parked(fn () => hooked\fgets($near));
        $write = parked(fn () => hooked\fwrite($near, payload(FLOOD * 2)) === FLOOD * 2);
        hooked\fwrite($far, "line\n");
        $read->await();
        $intact = hooked\stream_get_contents($far, FLOOD * 2) === payload(FLOOD * 2);
        return "{$write->await()} {$read->await()} " . show([$intact, is_blocking($near)]);
    },
    'copies in both directions' => function ($client, $front) {
        [$back, $server] = pair();
        Scope::spawn(fn () => hooked\stream_copy_to_stream($front, $back, 5));
        Scope::spawn(fn () => hooked\stream_copy_to_stream($back, $front, 5));
        Scope::spawn(fn () => hooked\fwrite($server, strtoupper(hooked\fgets($server))));
        Scope::sleep(0);
        hooked\fwrite($client, "ping\n");
        return show(hooked\fgets($client));
    },
]);
on_each(['tcp', 'fifo'], [
    'selects and a read' => function ($reader, $writer) {
        $select = function () use ($reader) {
            [$read, $none] = [[$reader], null];
            return hooked\stream_select($read, $none, $none, null);
        };
        $tasks = [parked($select), parked($select), parked($select)];
        fwrite($writer, 'a');
        return implode(' ', Scope::all($tasks)) . ' ' . hooked\fread($reader, 1);
    },
]);

Scope::run(function () {
    [$server, $address] = listen();
    $accept = fn () => (int) hooked\fgets(hooked\stream_socket_accept($server));
    $accepts = array_map(fn () => parked($accept), range(1, 5));
    foreach (range(1, 5) as $number) {
        hooked\fwrite(hooked\stream_socket_client($address), "$number\n");
        Scope::sleep($number % 2 * 0.005);
    }
    $numbers = Scope::all($accepts);
    sort($numbers);
    echo 'accepts: ', implode(' ', $numbers), "\n";

    $patient = parked(fn () => is_resource(hooked\stream_socket_accept($server, -1)));
    echo 'an accept behind another keeps its timeout: ', show(@hooked\stream_socket_accept($server, 0.02)), "\n";
    $client = stream_socket_client($address);
}, timeout: 20);
?>
--EXPECT--
readers: once and whole
writers: once and whole
a reader and a writer at each end: [true,true,true,true,true,true]
a writer leaves while the reader is parked: true "line\n" true
a reader leaves while the writer is parked: true "line\n" [true,true]
copies in both directions: "PING\n"
selects and a read: 1 1 1 a
accepts: 1 2 3 4 5
an accept behind another keeps its timeout: false
