--TEST--
stream_get_contents is identical to native
--EXTENSIONS--
openssl
--INI--
phaenon.plain_calls=0
--FILE--
<?php

namespace Phaenon\Tests;

require __DIR__ . '/../support/compare.php';

compare(STREAMS, [
    'ready' => fn ($stream_get_contents, $source) => $stream_get_contents($source->now('abc', CLOSE)),
    'waiting' => fn ($stream_get_contents, $source) => $stream_get_contents($source->later('a', PAUSE, 'bc', CLOSE)),
    'waiting, with a length' => fn ($stream_get_contents, $source)
        => $stream_get_contents($source->later('a', PAUSE, 'bcd', CLOSE), 3),
    'waiting, large' => fn ($stream_get_contents, $source)
        => $stream_get_contents($source->later(payload(300_000), CLOSE)),
    'EOF' => fn ($stream_get_contents, $source) => $stream_get_contents($source->now(CLOSE)),
]);
compare(SOCKETS, [
    'waiting, with an offset' => fn ($stream_get_contents, $source)
        => $stream_get_contents($source->later('a', PAUSE, 'bcd', CLOSE), null, 2),
    'timeout' => fn ($stream_get_contents, $source) => $stream_get_contents(impatient($source->stream)),
    'timeout after some' => fn ($stream_get_contents, $source) => $stream_get_contents(impatient($source->now('ab'))),
]);
compare(DIRECT, [
    'non-blocking' => fn ($stream_get_contents, $source) => $stream_get_contents(non_blocking($source->now('ab'))),
]);
compare(['pipe'], [
    'cannot seek' => fn ($stream_get_contents, $source) => $stream_get_contents($source->now('a', CLOSE), null, 5),
]);
compare([], [
    'file' => fn ($stream_get_contents) => $stream_get_contents(file_with('abcdef'), 3, 1),
    'bad length' => fn ($stream_get_contents) => $stream_get_contents(file_with(''), -2),
    'closed' => fn ($stream_get_contents) => $stream_get_contents(closed()),
]);
?>
--EXPECT--
ready: "abc"
waiting: "abc"
waiting, with a length: "abc"
waiting, large: 300000 bytes, crc 2120521221
EOF: ""
waiting, with an offset: "cd"
timeout: "", timed out
timeout after some: "ab", timed out
non-blocking: "ab"
cannot seek: "a"
file: "bcd"
bad length: ValueError
closed: TypeError
