--TEST--
fpassthru is identical to native
--EXTENSIONS--
openssl
--INI--
phaenon.plain_calls=0
--FILE--
<?php

namespace Phaenon\Tests;

require __DIR__ . '/../support/compare.php';

compare(STREAMS, [
    'ready' => fn ($fpassthru, $source) => $fpassthru($source->now('abc', CLOSE)),
    'waiting' => fn ($fpassthru, $source) => $fpassthru($source->later('a', PAUSE, 'bc', CLOSE)),
    'EOF' => fn ($fpassthru, $source) => $fpassthru($source->now(CLOSE)),
]);
compare(DIRECT, ['non-blocking' => fn ($fpassthru, $source) => $fpassthru(non_blocking($source->now('ab')))]);
compare(SOCKETS, [
    'timeout' => fn ($fpassthru, $source) => $fpassthru(impatient($source->stream)),
    'timeout after some' => fn ($fpassthru, $source) => $fpassthru(impatient($source->now('ab'))),
]);
compare([], [
    'file' => fn ($fpassthru) => $fpassthru(file_with('abc')),
    'write-only file' => fn ($fpassthru) => $fpassthru(file_with('', 'w')),
    'closed' => fn ($fpassthru) => $fpassthru(closed()),
]);
?>
--EXPECT--
ready: 3, prints "abc"
waiting: 3, prints "abc"
EOF: 0
non-blocking: 2, prints "ab"
timeout: -1, timed out
timeout after some: 2, prints "ab", timed out
file: 3, prints "abc"
write-only file: -1, warns
closed: TypeError
