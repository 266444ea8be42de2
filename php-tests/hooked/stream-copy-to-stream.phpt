--TEST--
stream_copy_to_stream is identical to native
--EXTENSIONS--
openssl
--INI--
phaenon.plain_calls=0
--FILE--
<?php

namespace Phaenon\Tests;

require __DIR__ . '/../support/compare.php';

$flood = payload(FLOOD);
$toFile = function ($copy, $from, ...$limits) {
    $copied = $copy($from, $file = file_with('', 'w+'), ...$limits);
    return [$copied, stream_get_contents($file, null, 0)];
};

compare(STREAMS, [
    'ready' => fn ($stream_copy_to_stream, $source) => $toFile($stream_copy_to_stream, $source->now('abc', CLOSE)),
    'waiting to read' => fn ($stream_copy_to_stream, $source, $sink)
        => $stream_copy_to_stream($source->later('a', PAUSE, 'bc', CLOSE), $sink->later(DRAIN)),
    'waiting to read into a file' => fn ($stream_copy_to_stream, $source)
        => $toFile($stream_copy_to_stream, $source->later('a', PAUSE, 'bcd', CLOSE), 3),
    'waiting to write a file' => fn ($stream_copy_to_stream, $sink)
        => $stream_copy_to_stream(file_with($flood), $sink->later(DRAIN)),
    'EOF' => fn ($stream_copy_to_stream, $source) => $toFile($stream_copy_to_stream, $source->now(CLOSE)),
]);
compare(DIRECT, [
    'non-blocking' => fn ($stream_copy_to_stream, $source)
        => $toFile($stream_copy_to_stream, non_blocking($source->now('ab'))),
]);
compare(SOCKETS, [
    'timeout in reading' => fn ($stream_copy_to_stream, $source)
        => $toFile($stream_copy_to_stream, impatient($source->now('ab'))),
]);
compare(['unix', 'tls'], [
    'timeout in writing' => fn ($stream_copy_to_stream, $sink)
        => $stream_copy_to_stream(file_with($flood), impatient($sink->stream)),
]);
compare(['unix', 'pipe'], [
    'cannot seek' => fn ($stream_copy_to_stream, $source)
        => $toFile($stream_copy_to_stream, $source->now('a', CLOSE), null, 5),
    'broken pipe' => fn ($stream_copy_to_stream, $sink) => $stream_copy_to_stream(file_with('a'), $sink->now(CLOSE)),
]);
compare([], [
    'file to file' => fn ($stream_copy_to_stream) => $toFile($stream_copy_to_stream, file_with('abcdef'), 3, 1),
    'closed' => fn ($stream_copy_to_stream) => $stream_copy_to_stream(file_with('a'), closed()),
]);
?>
--EXPECT--
ready: [3,"abc"]
waiting to read: 3, delivers "abc"
waiting to read into a file: [3,"abc"]
waiting to write a file: 6291456, delivers "6291456 bytes, crc 4189377479"
EOF: [0,""]
non-blocking: [2,"ab"]
timeout in reading: [false,"ab"], timed out
timeout in writing (unix): false, timed out, warns
timeout in writing (tls): false, timed out
cannot seek: [false,""], warns
broken pipe: false, warns
file to file: [3,"bcd"]
closed: TypeError
