--TEST--
stream_select is identical to native
--EXTENSIONS--
openssl
--INI--
phaenon.plain_calls=0
--FILE--
<?php

namespace Phaenon\Tests;

require __DIR__ . '/../support/compare.php';

$select = function ($function, $read, $write, $except, ...$time) {
    $count = $function($read, $write, $except, ...$time);
    return [$count, ...array_map(fn ($set) => $set === null ? null : array_keys($set), [$read, $write, $except])];
};

compare(['tcp', 'unix', 'udp', 'pipe', 'fifo', 'wrapped'], [
    'ready' => fn ($stream_select, $source) => $select($stream_select, ['a' => $source->now('x')], null, null, null),
    'waiting' => fn ($stream_select, $source, $sink)
        => $select($stream_select, [7 => $sink->stream, 'a' => $source->later('x')], [], null, null),
    'timeout' => fn ($stream_select, $source) => $select($stream_select, [$source->stream], null, [], 0, 20_000),
    'no time' => fn ($stream_select, $source) => $select($stream_select, [$source->stream], null, null, 0),
    'writable' => fn ($stream_select, $sink) => $select($stream_select, null, [$sink->stream], null, 5),
]);
compare(['tcp', 'unix', 'pipe', 'fifo'], [
    'waiting for EOF' => fn ($stream_select, $source)
        => $select($stream_select, [$source->later(CLOSE)], null, null, 20),
    'waiting, non-blocking' => fn ($stream_select, $source)
        => $select($stream_select, [non_blocking($source->later('x'))], null, null, 20),
    'waiting, listed twice' => fn ($stream_select, $source)
        => $select($stream_select, [$source->later('x'), $source->stream], null, null, 20),
    'buffered' => fn ($stream_select, $source)
        => [fgetc($source->now('xy')), $select($stream_select, [$source->stream], null, null, 20)],
    'timeout with only a hang-up in $except' => fn ($stream_select, $source)
        => $select($stream_select, null, null, [$source->now(CLOSE)], 0, 20_000),
]);
compare(['unix', 'fifo'], [
    'waiting for room' => function ($stream_select, $sink) use ($select) {
        fwrite(non_blocking($sink->stream), payload(FLOOD));
        return $select($stream_select, null, [$sink->later(['discard'])], null, 20);
    },
]);
compare(['tls'], [
    'waiting on TLS' => function ($stream_select, $source) use ($select) {
        fread($source->now('x'), 1); // takes the session tickets out of the way
        return $select($stream_select, [$source->later('y')], null, null, 20);
    },
]);
compare(['tcp'], [
    'waiting for urgent data' => fn ($stream_select, $source)
        => $select($stream_select, null, null, [$source->later(['urgent'])], 20),
]);
compare(['high', 'filtered'], [
    'refused' => function ($stream_select, $source) {
        [$read, $none] = [[$source->now('x'), file_with('')], null];
        $stream_select($read, $none, $none, 0);
    },
]);
compare([], [
    'file' => fn ($stream_select) => $select($stream_select, [file_with('')], null, null, null),
    'timeout with a file in $except' => fn ($stream_select)
        => $select($stream_select, [], [], [file_with('')], 0, 20_000),
    'memory' => fn ($stream_select) => $select($stream_select, [fopen('php://memory', 'r')], null, null, 0),
    'no streams' => fn ($stream_select) => $select($stream_select, [], null, null, 0, 1000),
    'negative time' => fn ($stream_select) => $select($stream_select, [file_with('')], null, null, -1),
    'closed' => fn ($stream_select) => $select($stream_select, [closed()], null, null, 0),
]);
?>
--EXPECT--
ready: [1,["a"],null,null]
waiting: [1,["a"],[],null]
timeout: [0,[],null,[]]
no time: [0,[],null,null]
writable: [1,null,[0],null]
waiting for EOF: [1,[0],null,null]
waiting, non-blocking: [1,[0],null,null]
waiting, listed twice: [1,[0,1],null,null]
buffered: ["x",[1,[0],null,null]]
timeout with only a hang-up in $except: [0,null,null,[]]
waiting for room: [1,null,[0],null]
waiting on TLS: [1,[0],null,null]
waiting for urgent data: [1,null,null,[0]]
refused: null, warns
file: [1,[0],null,null]
timeout with a file in $except: [0,[],[],[]]
memory: ValueError, warns
no streams: ValueError
negative time: ValueError
closed: ValueError
