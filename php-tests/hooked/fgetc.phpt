--TEST--
fgetc is identical to native
--EXTENSIONS--
openssl
--INI--
phaenon.plain_calls=0
--FILE--
<?php

namespace Phaenon\Tests;

require __DIR__ . '/../support/compare.php';

compare(STREAMS, [
    'ready' => fn ($fgetc, $source) => $fgetc($source->now('ab', CLOSE)),
    'waiting' => fn ($fgetc, $source) => [$fgetc($source->later('ab', CLOSE)), $fgetc($source->stream)],
    'EOF' => fn ($fgetc, $source) => $fgetc($source->now(CLOSE)),
    'waiting for EOF' => fn ($fgetc, $source) => $fgetc($source->later(CLOSE)),
]);
compare([...DIRECT, 'udp'], ['non-blocking' => fn ($fgetc, $source) => $fgetc(non_blocking($source->stream))]);
compare([...SOCKETS, 'udp'], ['timeout' => fn ($fgetc, $source) => $fgetc(impatient($source->stream))]);
compare([], [
    'file' => fn ($fgetc) => $fgetc(file_with('ab')),
    'write-only file' => fn ($fgetc) => $fgetc(file_with('', 'w')),
    'closed' => fn ($fgetc) => $fgetc(closed()),
]);
?>
--EXPECT--
ready: "a"
waiting: ["a","b"]
EOF: false
waiting for EOF: false
non-blocking: false
timeout: false, timed out
file: "a"
write-only file: false, warns
closed: TypeError
