--TEST--
stream_get_line is identical to native
--EXTENSIONS--
openssl
--INI--
phaenon.plain_calls=0
--FILE--
<?php

namespace Phaenon\Tests;

require __DIR__ . '/../support/compare.php';

compare(STREAMS, [
    'ready' => fn ($stream_get_line, $source) => $stream_get_line($source->now('ab--cd', CLOSE), 0, '--'),
    'waiting, split delimiter' => fn ($stream_get_line, $source)
        => $stream_get_line($source->later('ab-', PAUSE, '-cd', CLOSE), 0, '--'),
    'waiting, no delimiter' => fn ($stream_get_line, $source)
        => $stream_get_line($source->later('a', PAUSE, 'bcd', CLOSE), 3),
    'waiting for EOF in a line' => fn ($stream_get_line, $source)
        => $stream_get_line($source->later('ab', CLOSE), 0, '-'),
    'EOF' => fn ($stream_get_line, $source) => $stream_get_line($source->now(CLOSE), 0, '-'),
]);
compare([...DIRECT, 'udp'], [
    'non-blocking, half a line' => fn ($stream_get_line, $source) => [
        $stream_get_line(non_blocking($source->now('ab')), 0, '-'),
        $stream_get_line($source->now('c-'), 0, '-'),
    ],
]);
compare([...SOCKETS, 'udp'], [
    'timeout' => fn ($stream_get_line, $source) => $stream_get_line(impatient($source->stream), 0, '-'),
    'timeout in a line' => fn ($stream_get_line, $source) => $stream_get_line(impatient($source->now('ab')), 0, '-'),
]);
compare([], [
    'file' => fn ($stream_get_line) => $stream_get_line(file_with('ab-cd'), 0, '-'),
    'bad length' => fn ($stream_get_line) => $stream_get_line(file_with(''), -1),
    'closed' => fn ($stream_get_line) => $stream_get_line(closed(), 0),
]);
?>
--EXPECT--
ready: "ab"
waiting, split delimiter: "ab"
waiting, no delimiter: "abc"
waiting for EOF in a line: "ab"
EOF: false
non-blocking, half a line: [false,"abc"]
timeout: false, timed out
timeout in a line: false, timed out
file: "ab"
bad length: ValueError
closed: TypeError
