--TEST--
A cancelled read warns of nothing, loses no byte and leaves the stream usable
--EXTENSIONS--
openssl
--FILE--
<?php

namespace Phaenon\Tests;

use Phaenon\Concurrent\Scope;
use phasync\hooked;

require __DIR__ . '/../support/faults.php';

$read = fn ($sent, $call) => function ($reader, $writer) use ($sent, $call) {
    fwrite($writer, $sent);
    $outcome = cancel(fn () => $call($reader), fn () => Scope::sleep(0.02));
    ['timed_out' => $timedOut, 'eof' => $eof] = stream_get_meta_data($reader) + ['timed_out' => false];
    fwrite($writer, "rest\n");
    $healthy = is_blocking($reader) && !$timedOut && !$eof && error_get_last() === null;
    return "$outcome, then " . show(hooked\fgets($reader)) . ($healthy ? '' : ', damaged');
};
$transports = ['tcp', 'unix', 'tls', 'pipe', 'fifo'];

on_each($transports, [
    'fread' => $read('', fn ($stream) => hooked\fread($stream, 10)),
    'fgetc' => $read('', hooked\fgetc(...)),
    'fgets' => $read('', hooked\fgets(...)),
    'fgets in a line' => $read('half ', hooked\fgets(...)),
    'fgets with a length' => $read('half ', fn ($stream) => hooked\fgets($stream, 100)),
    'fgets in a line longer than the buffer' => $read(str_repeat('x', 20_000), hooked\fgets(...)),
    'stream_get_line' => $read('half ', fn ($stream) => hooked\stream_get_line($stream, 0, "\n")),
    'fgetcsv' => $read('', fn ($stream) => hooked\fgetcsv($stream, escape: '')),
    'stream_get_contents' => $read('', hooked\stream_get_contents(...)),
    'fpassthru' => $read('', hooked\fpassthru(...)),
    'stream_copy_to_stream' => $read('', fn ($stream) => hooked\stream_copy_to_stream($stream, tmpfile())),
    'fgets, unbuffered' => $read('half ', fn ($stream) => [stream_set_read_buffer($stream, 0), hooked\fgets($stream)]),
    'fgets twice' => $read('half ', fn ($stream) => [cancel(fn () => hooked\fgets($stream)), hooked\fgets($stream)]),
    'the position' => function ($reader, $writer) {
        fwrite($writer, "one\nhalf ");
        hooked\fgets($reader);
        $before = ftell($reader);
        return cancel(fn () => hooked\fgets($reader)) . ', moved by ' . ftell($reader) - $before;
    },
    // Whether such an fread waits for more depends on the transport and the version of PHP.
    'fread with a part in the buffer' => function ($reader, $writer) {
        fwrite($writer, '>half ');
        hooked\fgetc($reader);
        $data = '';
        outcome(function () use ($reader, &$data) {
            Scope::run(function () use ($reader, &$data) {
                $data = hooked\fread($reader, 100);
            }, timeout: 0.02);
        });
        fwrite($writer, "rest\n");
        return show($data . hooked\fgets($reader));
    },
]);
on_each(['unix', 'pipe'], [
    'through a wrapper' => function ($reader, $writer) {
        fwrite($writer, 'half ');
        $wrapped = Relay::over($reader);
        $outcome = cancel(fn () => hooked\fgets($wrapped), fn () => Scope::sleep(0.02));
        fwrite($writer, "rest\n");
        return "$outcome, then " . show(hooked\fgets($wrapped));
    },
]);
on_each(['unix'], [
    'through a filter' => function ($reader, $writer) {
        stream_filter_append($reader, 'convert.base64-decode', STREAM_FILTER_READ);
        fwrite($writer, 'aGFsZi');
        $outcome = cancel(fn () => hooked\fgets($reader));
        fwrite($writer, 'ByZXN0Cg==');
        fclose($writer);
        return "$outcome, then " . show(hooked\fgets($reader));
    },
    'whole lines held up in a filter' => function ($reader, $writer) {
        stream_filter_append($reader, 'string.toupper', STREAM_FILTER_READ);
        fwrite($writer, "a\nb\n");
        $outcome = cancel(fn () => hooked\stream_get_line($reader, 0, "\n"));
        fclose($writer);
        return show(($outcome === '"A"' ? "A\n" : '') . hooked\stream_get_contents($reader));
    },
]);
?>
--EXPECT--
fread: cancelled, then "rest\n"
fgetc: cancelled, then "rest\n"
fgets: cancelled, then "rest\n"
fgets in a line: cancelled, then "half rest\n"
fgets with a length: cancelled, then "half rest\n"
fgets in a line longer than the buffer: cancelled, then 20005 bytes, crc 1390718397
stream_get_line: cancelled, then "half rest\n"
fgetcsv: cancelled, then "rest\n"
stream_get_contents: cancelled, then "rest\n"
fpassthru: cancelled, then "rest\n"
stream_copy_to_stream: cancelled, then "rest\n"
fgets, unbuffered: cancelled, then "half rest\n"
fgets twice: cancelled, then "half rest\n"
the position: cancelled, moved by 0
fread with a part in the buffer: "half rest\n"
through a wrapper: cancelled, then "half rest\n"
through a filter: cancelled, then "half rest\n"
whole lines held up in a filter: "A\nB\n"
