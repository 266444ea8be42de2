--TEST--
fwrite and fputs are identical to native
--EXTENSIONS--
openssl
--INI--
phaenon.plain_calls=0
--FILE--
<?php

namespace Phaenon\Tests;

require __DIR__ . '/../support/compare.php';

$flood = payload(FLOOD);
$part = fn ($written) => $written > 0 && $written < FLOOD ? 'a part' : $written;

compare(STREAMS, [
    'ready' => fn ($fwrite, $sink) => $fwrite($sink->later(DRAIN), 'abcdef', 4),
    'waiting' => fn ($fwrite, $sink) => $fwrite($sink->later(DRAIN), $flood),
    'nothing' => fn ($fwrite, $sink) => $fwrite($sink->stream, ''),
]);
compare(DIRECT, [
    'non-blocking' => fn ($fwrite, $sink) => $part($fwrite(non_blocking($sink->stream), $flood)),
    'waiting, the peer hangs up' => fn ($fwrite, $sink)
        => $part($fwrite($sink->later(['pause', 200_000], CLOSE), $flood)),
]);
compare(SOCKETS, ['timeout' => fn ($fwrite, $sink) => $part($fwrite(impatient($sink->stream), $flood))]);
compare(['unix', 'pipe', 'fifo'], ['broken pipe' => fn ($fwrite, $sink) => $fwrite($sink->now(CLOSE), 'a')]);
compare(['udp'], [
    'datagram' => fn ($fwrite, $sink) => $fwrite($sink->later(['receive', 3]), 'abc'),
    'datagram too long' => fn ($fwrite, $sink) => $fwrite($sink->stream, payload(70_000)),
]);
compare(['tcp', 'pipe'], [
    'fputs, ready' => fn ($fputs, $sink) => $fputs($sink->later(DRAIN), 'abc'),
    'waiting in fputs' => fn ($fputs, $sink) => $fputs($sink->later(DRAIN), $flood),
    'fputs, non-blocking' => fn ($fputs, $sink) => $part($fputs(non_blocking($sink->stream), $flood)),
]);
compare(['unix'], [
    'timeout in fputs' => fn ($fputs, $sink) => $part($fputs(impatient($sink->stream), $flood)),
    'fputs, broken pipe' => fn ($fputs, $sink) => $fputs($sink->now(CLOSE), 'a'),
]);
compare([], [
    'file' => fn ($fwrite) => $fwrite(file_with('', 'w'), $flood),
    'read-only file' => fn ($fwrite) => $fwrite(file_with(''), 'a'),
    'full device' => fn ($fwrite) => $fwrite(fopen('/dev/full', 'w'), 'a'),
    'output' => fn ($fwrite) => $fwrite(fopen('php://output', 'w'), 'abc'),
    'closed' => fn ($fwrite) => $fwrite(closed(), 'a'),
    'fputs, closed' => fn ($fputs) => $fputs(closed(), 'a'),
]);
?>
--EXPECT--
ready: 4, delivers "abcd"
waiting: 6291456, delivers "6291456 bytes, crc 4189377479"
nothing: 0
non-blocking: "a part"
waiting, the peer hangs up: "a part", warns
timeout (tcp unix high): "a part", timed out, warns
timeout (tls): "a part", timed out
broken pipe: false, warns
datagram: 3, delivers "abc"
datagram too long: false, warns
fputs, ready: 3, delivers "abc"
waiting in fputs: 6291456, delivers "6291456 bytes, crc 4189377479"
fputs, non-blocking: "a part"
timeout in fputs: "a part", timed out, warns
fputs, broken pipe: false, warns
file: 6291456
read-only file: false, warns
full device: false, warns
output: 3, prints "abc"
closed: TypeError
fputs, closed: TypeError
