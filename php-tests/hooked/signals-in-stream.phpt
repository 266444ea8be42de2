--TEST--
A signal handler stays out of the lane of a stream in which the code that it interrupts is parked
--EXTENSIONS--
pcntl
--FILE--
<?php

namespace Phaenon\Tests;

use Phaenon\Concurrent\Scope;
use phasync\hooked;

require __DIR__ . '/../support/faults.php';

function refusal(\Closure $call): string
{
    try {
        return show($call());
    } catch (\Error $error) {
        return $error->getMessage();
    }
}

/** Parks the scope's body in $call, and runs $handler while the body turns the loop. */
function interrupted(\Closure $call, \Closure $handler): mixed
{
    pcntl_signal(SIGUSR1, $handler);
    return Scope::run(function () use ($call, &$sender) {
        Scope::spawn(function () use (&$sender) {
            $sender = proc_open('sleep 0.3; kill -USR1 ' . getmypid(), [], $pipes);
        });
        return $call();
    }, timeout: 20);
}

pcntl_async_signals(true);

[$near, $far] = pair();
$line = str_repeat('x', 50_000) . "\n";
$read = interrupted(fn () => hooked\fgets($near), function () use ($near, $far, $line) {
    fwrite($far, $line);
    echo refusal(fn () => strlen(stream_get_line($near, 100_000, "\n"))), "\n";
    echo 'the other lane: ', refusal(fn () => fwrite($near, "bye\n")), ' ', fgets($far);
});
echo 'the reader: ', show($read === $line), "\n";

[$near, $far] = pair();
fill($near);
interrupted(fn () => @hooked\fwrite($near, 'body'), function () use ($near, $far) {
    fread($far, FLOOD);
    echo refusal(fn () => fwrite($near, '')), "\n";
    fclose($far);
});

[$near, $far] = pair();
$read = interrupted(fn () => hooked\fgets($near), fn () => stream_socket_shutdown($near, STREAM_SHUT_RDWR));
echo 'after a shutdown: ', show($read), "\n";
?>
--EXPECT--
stream_get_line(): another task is waiting in this stream, and PHP cannot switch to it from here
the other lane: 4 bye
the reader: true
fwrite(): another task is waiting in this stream, and PHP cannot switch to it from here
after a shutdown: false
