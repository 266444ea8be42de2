--TEST--
Random calls against a peer that sends random chunks, stalls and closes give native results
--EXTENSIONS--
openssl
--INI--
phaenon.plain_calls=0
--FILE--
<?php

namespace Phaenon\Tests;

require __DIR__ . '/../support/compare.php';

// Every call is one whose result the bytes decide, however they are cut up on their way.
$reads = fn ($seed) => function (
    $source,
    $fread,
    $fgets,
    $fgetc,
    $fgetcsv,
    $stream_get_line,
    $stream_get_contents,
    $stream_copy_to_stream,
    $fpassthru,
) use ($seed) {
    mt_srand($seed);
    for ($steps = []; count($steps) < 40;) {
        for ($chunk = '', $length = mt_rand(0, 9) ? mt_rand(1, 30) : mt_rand(8000, 20_000); strlen($chunk) < $length;) {
            $chunk .= ["\n", ',', '"', '--', 'a', 'bc', 'def', mt_rand()][mt_rand(0, 7)];
        }
        array_push($steps, $chunk, ['pause', mt_rand(0, 2) ? 0 : mt_rand(1, 2000)]);
    }
    $stream = $source->later(...$steps, ...[CLOSE]);
    $copy = fopen('php://memory', 'w+');
    for ($results = []; count($results) < 150;) {
        $length = mt_rand(0, 30) ? mt_rand(2, 40) : mt_rand(8000, 9000);
        $results[] = match (mt_rand(0, 7)) {
            0 => $fread($stream, 1),
            1 => $fgetc($stream),
            2 => $fgets($stream),
            3 => $fgets($stream, $length),
            4 => $fgetcsv($stream, escape: ''),
            5 => $stream_get_line($stream, $length, ','),
            6 => $stream_get_contents($stream, $length),
            7 => $stream_copy_to_stream($stream, $copy, $length),
        };
    }
    ob_start();
    $fpassthru($stream);
    return crc32(serialize([$results, ob_get_clean(), stream_get_contents($copy, null, 0)]));
};
$writes = fn ($seed) => function ($sink, $fwrite, $fputs, $stream_copy_to_stream) use ($seed) {
    mt_srand($seed);
    $stream = $sink->later(DRAIN);
    $data = payload(400_000);
    for ($written = 0, $call = 0; $call < 40; $call++) {
        $chunk = substr($data, mt_rand(0, 1000), mt_rand(0, 3) ? mt_rand(0, 100) : mt_rand(60_000, 300_000));
        $written += match (mt_rand(0, 2)) {
            0 => $fwrite($stream, $chunk),
            1 => $fputs($stream, $chunk, mt_rand(0, 70_000)),
            2 => $stream_copy_to_stream(file_with($chunk), $stream),
        };
    }
    return $written;
};

foreach (range(1, 4) as $seed) {
    compare([...DIRECT, 'filtered'], ["waiting reads $seed" => $reads($seed), "writes $seed" => $writes($seed)]);
}
?>
--EXPECT--
waiting reads 1: 4264285639
writes 1: 785706, delivers "785706 bytes, crc 3018054260"
waiting reads 2: 1863272092
writes 2: 786722, delivers "786722 bytes, crc 3362514969"
waiting reads 3: 142087151
writes 3: 1603422, delivers "1603422 bytes, crc 2055046271"
waiting reads 4: 12380720
writes 4: 517310, delivers "517310 bytes, crc 1214820069"
