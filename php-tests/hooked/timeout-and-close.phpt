--TEST--
stream_set_timeout and fclose are identical to native
--EXTENSIONS--
openssl
--INI--
phaenon.plain_calls=0
--FILE--
<?php

namespace Phaenon\Tests;

require __DIR__ . '/../support/compare.php';

compare(STREAMS, [
    'set a timeout' => fn ($stream_set_timeout, $source) => $stream_set_timeout($source->stream, 1, 5),
    'close' => fn ($fclose, $sink) => [fwrite($sink->later(DRAIN), 'abc'), $fclose($sink->stream), $sink->stream],
]);
compare(SOCKETS, [
    'timeout, twice, and setting it clears the flag' => function ($stream_set_timeout, $fread, $source) {
        $stream_set_timeout($stream = $source->stream, 0, 30_000);
        $fread($stream, 1);
        $start = hrtime(true);
        fread($stream, 1);
        $seen = [hrtime(true) - $start > 25e6, stream_get_meta_data($stream)['timed_out']];
        return [...$seen, $stream_set_timeout($stream, 1)];
    },
    'timeout lasts as long as it says' => function ($fread, $source) {
        $start = hrtime(true);
        $fread(impatient($source->stream), 1);
        return hrtime(true) - $start > 38e6;
    },
    'waiting with no limit' => fn ($stream_set_timeout, $fread, $source)
        => [$stream_set_timeout($source->stream, -1), $fread($source->later('a'), 1)],
]);
compare(['tcp', 'unix'], [
    'zero' => fn ($stream_set_timeout, $fread, $source) => [
        $stream_set_timeout($source->stream, 0),
        (string) $fread($source->stream, 1),
        $stream_set_timeout($source->stream, 1),
    ],
]);
compare(['pipe'], [
    'waiting on a pipe, which has no timeout' => fn ($stream_set_timeout, $fread, $source)
        => [$stream_set_timeout($source->stream, 0, 1), $fread($source->later('a'), 1)],
]);
compare(['pipe'], [
    'waiting in close while a filter flushes' => function ($fclose, $sink) {
        fwrite(non_blocking($sink->stream), str_repeat('a', FLOOD));
        stream_set_blocking($sink->stream, true);
        stream_filter_append($sink->stream, 'convert.base64-encode');
        fwrite($sink->stream, 'a');
        return $fclose($sink->later(DRAIN));
    },
]);
compare([], [
    'timeout from default_socket_timeout at opening' => function ($fread) {
        ini_set('default_socket_timeout', '1');
        $ends = pair();
        ini_restore('default_socket_timeout');
        return [$fread($ends[0], 1), stream_get_meta_data($ends[0])['timed_out']];
    },
    'waiting in close for a process' => fn ($fclose, $hold) => $fclose(popen($hold, 'r')),
    'close twice' => fn ($fclose) => $fclose(closed()),
    'set on a closed stream' => fn ($stream_set_timeout) => $stream_set_timeout(closed(), 1),
]);
?>
--EXPECT--
set a timeout (tcp unix tls high filtered wrapped): true
set a timeout (pipe fifo): false
close: [3,true,"resource (closed)"], delivers "abc"
timeout, twice, and setting it clears the flag: [true,true,true]
timeout lasts as long as it says: true, timed out
waiting with no limit: [true,"a"]
zero: [true,"",true]
waiting on a pipe, which has no timeout: [false,"a"]
waiting in close while a filter flushes: true, delivers "65540 bytes, crc 2105719938"
timeout from default_socket_timeout at opening: [false,true]
waiting in close for a process: true
close twice: TypeError
set on a closed stream: TypeError
