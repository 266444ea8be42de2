--TEST--
fgetcsv is identical to native
--EXTENSIONS--
openssl
--INI--
phaenon.plain_calls=0
--FILE--
<?php

namespace Phaenon\Tests;

require __DIR__ . '/../support/compare.php';

compare(STREAMS, [
    'ready' => fn ($fgetcsv, $source) => $fgetcsv($source->now("a,b\nc\n", CLOSE), escape: ''),
    'waiting' => fn ($fgetcsv, $source) => $fgetcsv($source->later('a;', PAUSE, "b\n", CLOSE), 0, ';', '"', ''),
    'waiting in a quoted field' => function ($fgetcsv, $source) {
        $source->now("a,\"b\n");
        return $fgetcsv($source->later("c\",d\n", CLOSE), escape: '');
    },
    'waiting for EOF in a quoted field' => fn ($fgetcsv, $source)
        => $fgetcsv($source->later("\"a\n", CLOSE), escape: ''),
    'EOF' => fn ($fgetcsv, $source) => $fgetcsv($source->now(CLOSE), escape: ''),
]);
compare(DIRECT, [
    'non-blocking, empty' => fn ($fgetcsv, $source) => $fgetcsv(non_blocking($source->stream), escape: ''),
    'non-blocking, half a record' => fn ($fgetcsv, $source) => $fgetcsv(non_blocking($source->now('a,b')), escape: ''),
]);
compare(SOCKETS, [
    'timeout' => fn ($fgetcsv, $source) => $fgetcsv(impatient($source->stream), escape: ''),
    'timeout in a record' => fn ($fgetcsv, $source) => $fgetcsv(impatient($source->now("a,\"b\n")), escape: ''),
]);
compare([], [
    'file' => fn ($fgetcsv) => $fgetcsv(file_with("a,b\n"), escape: ''),
    'bad separator' => fn ($fgetcsv) => $fgetcsv(file_with(''), separator: 'ab', escape: ''),
    'closed' => fn ($fgetcsv) => $fgetcsv(closed(), escape: ''),
]);
?>
--EXPECT--
ready: ["a","b"]
waiting: ["a","b"]
waiting in a quoted field: ["a","b\nc","d"]
waiting for EOF in a quoted field: ["a\n"]
EOF: false
non-blocking, empty: false
non-blocking, half a record: ["a","b"]
timeout: false, timed out
timeout in a record: ["a","b\n"], timed out
file: ["a","b"]
bad separator: ValueError
closed: TypeError
