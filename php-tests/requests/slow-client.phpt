--TEST--
A slow client parks only its own request
--FILE--
<?php
require __DIR__ . '/../support/request.php';

use Phaenon\Concurrent\Scope as Tasks;

use function phasync\hooked\{fclose, fwrite, stream_get_contents, usleep};

$big = str_repeat('0123456789abcdef', 1 << 16);
file_put_contents($file = scratch_directory() . '/big', $big);

$writers = [
    'echo' => fn () => print($big),
    'printf' => fn () => printf('%s', $big),
    'print_r' => fn () => print_r($big),
    'readfile' => fn () => readfile($file),
    'php://output' => fn () => file_put_contents('php://output', $big),
    'ob_flush' => fn () => [ob_start(), print($big), ob_flush()],
    'final flush' => fn () => [ob_start(), print($big)],
    'in a sort' => fn () => ($list = [1, 2]) && usort($list, fn () => print($big)),
];
foreach ($writers as $name => $page) {
    foreach ([true, false] as $blocking) {
        [$out, $client] = socket_pair();
        stream_set_blocking($out, $blocking);
        [$kept, $received] = together(
            fn () => [serve($page, new StreamHost($out)), stream_get_meta_data($out)['blocked'], fclose($out)][1],
            fn () => stream_get_contents($client),
        );
        $kept === $blocking && $received === $big || print("$name failed\n");
    }
}

echo "-- tasks of one request keep their order, even around a parked ob_flush()\n";
$host = new Host(wait: fn () => usleep(1000));
together(fn () => serve(function () {
    together(fn () => print('a'), fn () => print('b'), fn () => print('c'));
    ob_start();
    together(fn () => [print('d'), ob_flush()], fn () => [print('e'), ob_end_flush()]);
}, $host));
say($host->out);

echo "-- sapi() returns only when a task's write has ended\n";
$host = new Host(wait: fn () => usleep(1000));
Tasks::run(fn () => say(serve(fn () => [Tasks::spawn(fn () => print('task')), pause()], $host)->out));

echo "-- slow body\n";
[$in, $client] = socket_pair();
stream_set_blocking($in, false);
$host = new StreamHost(fopen('php://memory', 'w+'), $in);
together(
    fn () => serve(fn () => print(file_get_contents('php://input') . file_get_contents('php://input')), $host),
    fn () => [fwrite($client, 'one,'), usleep(1000), fwrite($client, 'two;'), fclose($client)],
);
say(stream_get_contents($host->out, null, 0));

echo "-- one non-blocking socket, read and written at once\n";
[$socket, $client] = socket_pair();
stream_set_blocking($socket, false);
$page = fn () => together(fn () => fgetc(fopen('php://input', 'r')), fn () => print($big));
[$host, $body] = [new StreamHost($socket, $socket), str_repeat('x', 8192)];
say(together(
    fn () => [serve($page, $host), stream_get_meta_data($socket)['blocked'], fclose($socket)][1],
    fn () => [usleep(1000), fwrite($client, $body), usleep(9000), stream_get_contents($client) === $big][3],
));

echo "-- the client leaves\n";
[$out, $client] = socket_pair();
together(
    fn () => say(phasync\hooked\sapi(fn () => [print($big), connection_aborted()], new StreamHost($out))),
    fn () => fclose($client),
);

echo "-- a deadline ends the wait\n";
[$out, $client] = socket_pair();
attempt(fn () => Tasks::run(fn () => serve(fn () => print($big), new StreamHost($out)), timeout: 0.02));
?>
--EXPECTF--
-- tasks of one request keep their order, even around a parked ob_flush()
"abcde"
-- sapi() returns only when a task's write has ended
"task"
-- slow body
"one,two;one,two;"
-- one non-blocking socket, read and written at once
[false,true]
-- the client leaves
[1,1]
-- a deadline ends the wait
Amp\CancelledException: %s
