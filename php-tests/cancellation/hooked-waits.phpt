--TEST--
Hooked waits overlap, and honour the scope's deadline and cancellation
--FILE--
<?php
use Phaenon\Concurrent\Scope;
use phasync\hooked;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

$server = stream_socket_server('tcp://127.0.0.1:0');
[$near, $far] = socket_pair();
$waits = [
    'sleep' => fn () => hooked\sleep(NEVER),
    'usleep' => fn () => hooked\usleep(NEVER * 1_000_000),
    'time_nanosleep' => fn () => hooked\time_nanosleep(NEVER, 0),
    'time_sleep_until' => fn () => hooked\time_sleep_until(time() + NEVER),
    'fread' => fn () => hooked\fread($near, 1),
    'fgets' => fn () => hooked\fgets($near),
    'stream_get_contents' => fn () => hooked\stream_get_contents($near),
    'fwrite' => function () use ($near) {
        while (hooked\fwrite($near, str_repeat('x', 1 << 20))) {
            continue;
        }
    },
    'stream_socket_accept' => fn () => hooked\stream_socket_accept($server, NEVER),
    'shell_exec' => fn () => hooked\shell_exec('exec sleep ' . NEVER),
];
foreach ($waits as $name => $wait) {
    report("$name in the body", fn () => Scope::run($wait, timeout: 0.01));
    report("$name in a task", fn () => Scope::run(function () use ($wait) {
        Scope::spawn($wait);
        Scope::spawn(later(1, new Exception('sibling')));
    }));
}

report('exchange', fn () => Scope::run(function () use ($server) {
    Scope::spawn(function () use ($server) {
        $peer = hooked\stream_socket_accept($server);
        hooked\fwrite($peer, strtoupper(hooked\fgets($peer)));
        hooked\fclose($peer);
    });
    $client = hooked\stream_socket_client('tcp://' . stream_socket_get_name($server, false));
    hooked\fwrite($client, hooked\shell_exec('echo hello'));
    return hooked\stream_get_contents($client);
}));
?>
--EXPECT--
sleep in the body: throws Cancelled < Timeout
sleep in a task: throws Exception(sibling)
usleep in the body: throws Cancelled < Timeout
usleep in a task: throws Exception(sibling)
time_nanosleep in the body: throws Cancelled < Timeout
time_nanosleep in a task: throws Exception(sibling)
time_sleep_until in the body: throws Cancelled < Timeout
time_sleep_until in a task: throws Exception(sibling)
fread in the body: throws Cancelled < Timeout
fread in a task: throws Exception(sibling)
fgets in the body: throws Cancelled < Timeout
fgets in a task: throws Exception(sibling)
stream_get_contents in the body: throws Cancelled < Timeout
stream_get_contents in a task: throws Exception(sibling)
fwrite in the body: throws Cancelled < Timeout
fwrite in a task: throws Exception(sibling)
stream_socket_accept in the body: throws Cancelled < Timeout
stream_socket_accept in a task: throws Exception(sibling)
shell_exec in the body: throws Cancelled < Timeout
shell_exec in a task: throws Exception(sibling)
exchange: "HELLO\n"
