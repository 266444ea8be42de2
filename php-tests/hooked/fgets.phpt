--TEST--
fgets is identical to native
--EXTENSIONS--
openssl
--INI--
phaenon.plain_calls=0
--FILE--
<?php

namespace Phaenon\Tests;

require __DIR__ . '/../support/compare.php';

compare(STREAMS, [
    'ready' => fn ($fgets, $source) => $fgets($source->now("ab\ncd\n", CLOSE)),
    'waiting' => fn ($fgets, $source) => $fgets($source->later('a', PAUSE, "b\ncd", CLOSE)),
    'waiting, with a length' => fn ($fgets, $source) => $fgets($source->later('a', PAUSE, "bcd\n", CLOSE), 4),
    'waiting for EOF in a line' => fn ($fgets, $source)
        => [$fgets($source->later('ab', CLOSE)), $fgets($source->stream)],
    'waiting, long line' => fn ($fgets, $source) => $fgets($source->later(str_repeat('x', 30_000), "\n", CLOSE)),
    'EOF' => fn ($fgets, $source) => $fgets($source->now(CLOSE)),
]);
compare([...DIRECT, 'udp'], [
    'waiting, peer stays' => fn ($fgets, $source) => $fgets($source->later('a', PAUSE, "b\n")),
    'non-blocking, empty' => fn ($fgets, $source) => $fgets(non_blocking($source->stream)),
    'non-blocking, half a line' => fn ($fgets, $source) => $fgets(non_blocking($source->now('ab'))),
]);
compare([...SOCKETS, 'udp'], [
    'timeout' => fn ($fgets, $source) => $fgets(impatient($source->stream)),
    'timeout in a line' => fn ($fgets, $source) => $fgets(impatient($source->now('ab'))),
]);
compare([], [
    'file' => fn ($fgets) => $fgets(file_with("ab\ncd")),
    'write-only file' => fn ($fgets) => $fgets(file_with('', 'w')),
    'bad length' => fn ($fgets) => $fgets(file_with(''), 0),
    'closed' => fn ($fgets) => $fgets(closed()),
]);
?>
--EXPECT--
ready: "ab\n"
waiting: "ab\n"
waiting, with a length: "abc"
waiting for EOF in a line: ["ab",false]
waiting, long line: 30001 bytes, crc 4054773122
EOF: false
waiting, peer stays: "ab\n"
non-blocking, empty: false
non-blocking, half a line: "ab"
timeout: false, timed out
timeout in a line: "ab", timed out
file: "ab\n"
write-only file: false, warns
bad length: ValueError
closed: TypeError
