--TEST--
Other calls on a stream that a task is parked in go ahead if harmless, and else take turns
--EXTENSIONS--
openssl
--FILE--
<?php

namespace Phaenon\Tests;

use Phaenon\Concurrent\Scope;
use phasync\hooked;

require __DIR__ . '/../support/faults.php';

// The reader is parked in the middle of a line, which is completed only when the other call has returned or parked.
$meanwhile = fn ($call) => function ($reader, $writer) use ($call) {
    fwrite($writer, 'half ');
    $read = parked(fn () => hooked\fgets($reader));
    $other = Scope::spawn(fn () => outcome(fn () => $call($reader)));
    Scope::sleep(0);
    $when = $other->isComplete() ? 'at once' : 'in turn';
    fwrite($writer, "rest\n12\n");
    stream_socket_shutdown($writer, STREAM_SHUT_WR);
    return "{$other->await()} $when, {$read->await()}";
};

on_each(['unix', 'tcp'], array_map($meanwhile, [
    'feof' => feof(...),
    'stream_get_meta_data' => fn ($stream) => stream_get_meta_data($stream)['blocked'],
    'stream_socket_get_name' => fn ($stream) => stream_socket_get_name($stream, true) !== null,
    'fwrite' => fn ($stream) => fwrite($stream, 'a'),
    'fgets' => fgets(...),
    'fscanf' => fn ($stream) => fscanf($stream, '%d'),
    'stream_filter_append' => fn ($stream)
        => is_resource(stream_filter_append($stream, 'string.toupper', STREAM_FILTER_READ)),
    'stream_set_read_buffer' => fn ($stream) => stream_set_read_buffer($stream, 0),
    'stream_set_chunk_size' => fn ($stream) => stream_set_chunk_size($stream, 1),
    'stream_set_blocking' => fn ($stream) => stream_set_blocking($stream, true),
    'fseek' => fn ($stream) => fseek($stream, 1, SEEK_CUR),
    'hash_update_stream' => fn ($stream) => hash_update_stream(hash_init('md5'), $stream),
    'file_put_contents' => fn ($stream) => file_put_contents(scratch_path(), $stream),
]));
on_each(['unix', 'tcp'], [
    'stream_socket_shutdown' => function ($reader, $writer) {
        $read = parked(fn () => hooked\fgets($reader));
        return show(stream_socket_shutdown($reader, STREAM_SHUT_RDWR)) . ", {$read->await()}";
    },
]);
on_each(['tls'], [
    'feof on TLS' => function ($reader, $writer) {
        $read = parked(fn () => hooked\fgets($reader));
        $seen = [feof($reader), stream_get_meta_data($reader)['blocked']];
        fwrite($writer, "line\n");
        return show($seen) . ", {$read->await()}";
    },
    'feof and stream_select on TLS, as the data comes' => function ($reader, $writer) {
        $read = parked(fn () => hooked\fgets($reader));
        fwrite($writer, "line\n");
        [$set, $none] = [[$reader], null];
        feof($reader);
        stream_select($set, $none, $none, 0);
        return $read->await();
    },
    'stream_socket_enable_crypto' => function ($reader, $writer) {
        $read = parked(fn () => hooked\fgets($reader));
        Scope::spawn(fn () => fwrite($writer, "line\n"));
        stream_socket_enable_crypto($reader, false);
        return $read->await();
    },
]);

class Slow extends \php_user_filter
{
    public function filter($in, $out, &$consumed, bool $closing): int
    {
        while ($bucket = stream_bucket_make_writeable($in)) {
            hooked\usleep(5000);
            $consumed += $bucket->datalen;
            stream_bucket_append($out, $bucket);
        }
        return PSFS_PASS_ON;
    }
}
stream_filter_register('slow', Slow::class);
$removing = fn ($name) => function ($reader, $writer) use ($name) {
    $filter = stream_filter_append($writer, $name, STREAM_FILTER_WRITE);
    $write = parked(fn () => hooked\fwrite($writer, str_repeat('A', 1_000_000)));
    $read = Scope::spawn(fn () => hooked\stream_get_contents($reader, 1_000_000));
    return show([stream_filter_remove($filter), $write->await(), $read->await() === str_repeat('A', 1_000_000)]);
};
on_each(['unix'], [
    'stream_filter_remove' => $removing('string.toupper'),
    'of a filter that waits' => $removing('slow'),
]);
?>
--EXPECT--
feof: false at once, "half rest\n"
stream_get_meta_data: true at once, "half rest\n"
stream_socket_get_name: true at once, "half rest\n"
fwrite: 1 at once, "half rest\n"
fgets: "12\n" in turn, "half rest\n"
fscanf: [12] in turn, "half rest\n"
stream_filter_append: true in turn, "half rest\n"
stream_set_read_buffer: 0 in turn, "half rest\n"
stream_set_chunk_size: 8192 in turn, "half rest\n"
stream_set_blocking: true at once, "half rest\n"
fseek: 0 in turn, "half rest\n"
hash_update_stream: 3 in turn, "half rest\n"
file_put_contents: 3 in turn, "half rest\n"
stream_socket_shutdown: true, false
feof on TLS: [false,true], "line\n"
feof and stream_select on TLS, as the data comes: "line\n"
stream_socket_enable_crypto: "line\n"
stream_filter_remove: [true,"1000000",true]
of a filter that waits: [true,"1000000",true]
