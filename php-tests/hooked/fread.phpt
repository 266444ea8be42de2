--TEST--
fread is identical to native
--EXTENSIONS--
openssl
--INI--
phaenon.plain_calls=0
--FILE--
<?php

namespace Phaenon\Tests;

require __DIR__ . '/../support/compare.php';

compare(STREAMS, [
    'ready' => fn ($fread, $source) => $fread($source->now('abcdef', CLOSE), 4),
    'waiting' => fn ($fread, $source) => $fread($source->later('abcdef', CLOSE), 4),
    'EOF' => fn ($fread, $source) => [$fread($source->now(CLOSE), 4), feof($source->stream)],
    'waiting for EOF' => fn ($fread, $source) => [$fread($source->later(CLOSE), 4), feof($source->stream)],
]);
compare(DIRECT, [
    'waiting, then buffered' => fn ($fread, $source) => [$fread($source->later('abcd'), 2), $fread($source->stream, 2)],
    'non-blocking, empty' => fn ($fread, $source) => $fread(non_blocking($source->stream), 4),
    'non-blocking, ready' => fn ($fread, $source) => $fread(non_blocking($source->now('ab')), 4),
    'waiting, unbuffered' => function ($fread, $source) {
        stream_set_read_buffer($source->stream, 0);
        return $fread($source->later('abcdef'), 4);
    },
]);
compare([...SOCKETS, 'udp', 'pipe'], [
    'waiting, gets less than asked' => fn ($fread, $source) => $fread($source->later('ab'), 100),
]);
compare([...SOCKETS, 'udp'], [
    'timeout' => fn ($fread, $source) => $fread(impatient($source->stream), 4),
    'timeout, then data' => function ($fread, $source) {
        $fread(impatient($source->stream), 4);
        return $fread($source->now('ab'), 2);
    },
]);
compare(['tcp', 'unix'], [
    'waiting, reset by the peer' => function ($fread, $source) {
        fwrite($source->stream, 'never read');
        return $fread($source->later(CLOSE), 4);
    },
]);
compare(['udp'], [
    'waiting, a datagram at a time' => fn ($fread, $source) => [
        $fread($source->later('ab', 'cd'), 100),
        $fread($source->stream, 100),
    ],
]);
compare(['pipe', 'fifo'], ['the writing end' => fn ($fread, $sink) => $fread($sink->stream, 4)]);
compare([], [
    'file' => fn ($fread) => $fread(file_with('abcdef'), 4),
    'write-only file' => fn ($fread) => $fread(file_with('', 'w'), 4),
    'directory' => fn ($fread) => $fread(fopen(__DIR__, 'r'), 4),
    'device' => fn ($fread) => [$fread(fopen('/dev/zero', 'r'), 2), $fread(fopen('/dev/null', 'r'), 2)],
    'memory' => fn ($fread) => $fread(fopen('data:,abcdef', 'r'), 4),
    'bad length' => fn ($fread) => $fread(file_with(''), 0),
    'closed' => fn ($fread) => $fread(closed(), 4),
    'not a stream' => fn ($fread) => $fread(stream_context_create(), 4),
    'no arguments' => fn ($fread) => $fread(),
    'named arguments' => fn ($fread) => $fread(length: 2, stream: file_with('abc')),
]);
?>
--EXPECT--
ready: "abcd"
waiting: "abcd"
EOF: ["",true]
waiting for EOF: ["",true]
waiting, then buffered: ["ab","cd"]
non-blocking, empty: ""
non-blocking, ready: "ab"
waiting, unbuffered: "abcd"
waiting, gets less than asked: "ab"
timeout: false, timed out
timeout, then data (tcp unix high udp): "ab"
timeout, then data (tls): "ab", timed out
waiting, reset by the peer: false
waiting, a datagram at a time: ["ab","cd"]
the writing end: false, warns
file: "abcd"
write-only file: false, warns
directory: false, warns
device: ["\u0000\u0000",""]
memory: "abcd"
bad length: ValueError
closed: TypeError
not a stream: TypeError
no arguments: ArgumentCountError
named arguments: "ab"
