--TEST--
In a phasync coroutine, hooked functions wait through phasync's loop
--SKIPIF--
<?php

require __DIR__ . '/../support/peers.php';
skip_without('phasync');
?>
--FILE--
<?php

use Phaenon\Concurrent\Scope;
use phasync\hooked;

require __DIR__ . '/../support/peers.php';

phasync::run(function () {
    [$near, $far] = socket_pair();
    echo "- other coroutines run, and the stream stays blocking\n";
    $reader = phasync::go(fn () => hooked\fgets($near));
    phasync::go(function () use ($far) {
        phasync::sleep(0.01);
        hooked\fwrite($far, hooked\shell_exec('echo from a child'));
    });
    echo phasync::await($reader);
    var_dump(stream_get_meta_data($near)['blocked']);

    echo "- sleepers wake in order\n";
    $sleepers = array_map(fn ($ms) => phasync::go(function () use ($ms) {
        hooked\usleep($ms * 1000);
        echo "$ms\n";
    }), [300, 100, 200]);
    array_map(phasync::await(...), $sleepers);

    echo "- cancellation is phasync's, and loses no byte\n";
    fwrite($far, 'half ');
    $waiters = [phasync::go(fn () => hooked\fgets($near)), phasync::go(fn () => hooked\sleep(60))];
    phasync::sleep(0.01);
    foreach ($waiters as $waiter) {
        try {
            phasync::cancel($waiter);
            phasync::await($waiter);
        } catch (phasync\CancelledException $e) {
            echo $e::class, "\n";
        }
    }
    fwrite($far, "a line\n");
    echo hooked\fgets($near);

    echo "- a stream's timeout is native\n";
    stream_set_timeout($near, 0, 10_000);
    var_dump(hooked\fgets($near), stream_get_meta_data($near)['timed_out']);
    stream_set_timeout($near, 60);

    echo "- a scope in a coroutine\n";
    phasync::go(function () use ($far) {
        phasync::sleep(0.01);
        fwrite($far, "a\nb\n");
    });
    echo implode(Scope::map([1, 2], fn () => hooked\fgets($near)));

    echo "- more waiters than select() has descriptors\n";
    $many = array_map(fn () => phasync::go(fn () => hooked\usleep(10_000) ?? 1), range(1, 1500));
    echo array_sum(array_map(phasync::await(...), $many)), "\n";
    echo 'sleeps in a long wait: ', sleeps_during(fn () => hooked\usleep(400_000)), "\n";
});

echo "- phasync inside a task\n";
[$near, $far] = socket_pair();
Scope::run(function () use ($near, $far) {
    Scope::spawn(fn () => print(phasync::run(fn () => hooked\fgets($near))));
    Scope::spawn(fn () => hooked\usleep(10_000) ?? fwrite($far, "from a sibling\n"));
});
?>
--EXPECT--
- other coroutines run, and the stream stays blocking
from a child
bool(true)
- sleepers wake in order
100
200
300
- cancellation is phasync's, and loses no byte
phasync\CancelledException
phasync\CancelledException
half a line
- a stream's timeout is native
bool(false)
bool(true)
- a scope in a coroutine
a
b
- more waiters than select() has descriptors
1500
sleeps in a long wait: few
- phasync inside a task
from a sibling
