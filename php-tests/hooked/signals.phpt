--TEST--
Signal handlers run promptly while all tasks are parked, and interrupt what they do natively
--EXTENSIONS--
pcntl
--FILE--
<?php

namespace Phaenon\Tests;

use Amp\DeferredCancellation;
use Phaenon\Concurrent\Scope;
use phasync\hooked;

require __DIR__ . '/../support/faults.php';

$signalSoon = function ($name = 'USR1') {
    static $senders = [];
    $senders[] = proc_open("sleep 0.2; kill -$name " . getmypid(), [], $pipes);
};
pcntl_async_signals(true);

[$reader, $writer] = pair();
[$fifo, $fifoWriter] = pair('fifo');
pcntl_signal(SIGUSR1, function () use ($writer, $fifoWriter) {
    echo "handler\n";
    fwrite($writer, "socket\n");
    fwrite($fifoWriter, "fifo\n");
});
Scope::run(function () use ($reader, $fifo, $signalSoon) {
    $server = listen()[0];
    $idle = pair();
    $tasks = array_map(parked(...), [
        'fgets on a socket' => fn () => hooked\fgets($reader),
        'fgets on a FIFO' => fn () => hooked\fgets($fifo),
        'sleep' => fn () => hooked\sleep(100) > 50,
        'usleep' => fn () => hooked\usleep(100_000_000),
        'time_nanosleep' => fn () => hooked\time_nanosleep(100, 0)['seconds'] > 50,
        'time_sleep_until' => fn ()
            => hooked\time_sleep_until($end = microtime(true) + 1) && microtime(true) > $end - 1e-3,
        'stream_socket_accept' => fn () => @hooked\stream_socket_accept($server, 100),
        'stream_select' => function () use ($idle) {
            [$read, $none] = [[$idle[0]], null];
            return [@hooked\stream_select($read, $none, $none, 100), str_contains(error_get_last()['message'], '[4]')];
        },
        'shell_exec' => fn () => hooked\shell_exec('sleep 0.5; echo done'),
    ]);
    $signalSoon();
    foreach (Scope::all($tasks) as $name => $outcome) {
        echo "$name: $outcome\n";
    }
}, timeout: 20);

pcntl_signal(SIGUSR1, function () use (&$isHandled) {
    $isHandled = true;
});
Scope::run(function () use (&$isHandled, $signalSoon) {
    $sleep = parked(fn () => hooked\sleep(100) > 50);
    $signalSoon();
    while (!$isHandled) {
        hrtime();
    }
    echo "while another task runs: {$sleep->await()}\n";
}, timeout: 20);

$source = new DeferredCancellation();
pcntl_signal(SIGUSR1, fn () => $source->cancel());
$signalSoon();
$parkAll = fn () => Scope::map([1, 2], fn ($n) => $n === 1 ? Scope::sleep(20) : hooked\fgets($reader));
echo 'a handler that cancels: ', outcome(fn () => Scope::run($parkAll, cancellation: $source->getCancellation())), "\n";

pcntl_signal(SIGUSR1, fn () => throw new \DomainException());
$signalSoon();
echo 'a handler that throws: ', outcome(fn () => Scope::run($parkAll, timeout: 20)), "\n";

pcntl_signal(SIGUSR1, fn () => fclose($reader));
$signalSoon();
echo 'a handler that closes: ', outcome(fn () => Scope::run(fn () => hooked\fgets($reader), timeout: 20)), "\n";

$parked = '$ends = pair(); $p = proc_open("sleep 0.2; kill -TERM " . getmypid(), [], $pipes);
    Scope::run(fn () => Scope::spawn(fn () => hooked\fgets($ends[0])));';
$handler = 'pcntl_async_signals(true); pcntl_signal(SIGTERM, fn () => exit(4));';
echo 'a handler that exits: ', run_script($handler . $parked);
echo 'no handler: ', run_script($parked);
?>
--EXPECT--
handler
fgets on a socket: "socket\n"
fgets on a FIFO: "fifo\n"
sleep: true
usleep: null
time_nanosleep: true
time_sleep_until: true
stream_socket_accept: false
stream_select: [false,true]
shell_exec: "done\n"
while another task runs: true
a handler that cancels: cancelled
a handler that throws: DomainException
a handler that closes: false
a handler that exits: [exit 4]
no handler: [signal 15]
