--TEST--
The four sleep functions are identical to native
--INI--
phaenon.plain_calls=0
--FILE--
<?php

namespace Phaenon\Tests;

require __DIR__ . '/../support/compare.php';

$lasts = function ($seconds, $sleep) {
    $start = hrtime(true);
    return [$sleep(), hrtime(true) - $start >= $seconds * 1e9];
};

compare([], [
    'waiting in sleep' => fn ($sleep) => $lasts(1, fn () => $sleep(1)),
    'waiting in usleep' => fn ($usleep) => $lasts(0.0205, fn () => $usleep(20_500)),
    'waiting in time_nanosleep' => fn ($time_nanosleep) => $lasts(0.0205, fn () => $time_nanosleep(0, 20_500_000)),
    'waiting in time_sleep_until' => fn ($time_sleep_until)
        => [$time_sleep_until($end = microtime(true) + 0.2), microtime(true) >= $end - 1e-6],
    'under a millisecond' => fn ($usleep) => $lasts(0.0003, fn () => $usleep(300)),
    'zero' => fn ($sleep, $usleep, $time_nanosleep) => [$sleep(0), $usleep(0), $time_nanosleep(0, 0)],
    'the past' => fn ($time_sleep_until) => $time_sleep_until(1.0),
    'negative sleep' => fn ($sleep) => $sleep(-1),
    'negative usleep' => fn ($usleep) => $usleep(-1),
    'negative nanoseconds' => fn ($time_nanosleep) => $time_nanosleep(0, -1),
    'too many nanoseconds' => fn ($time_nanosleep) => $time_nanosleep(0, 1_000_000_000),
    'not a number' => fn ($sleep) => $sleep('soon'),
    'null' => fn ($usleep) => $usleep(null),
]);
?>
--EXPECT--
waiting in sleep: [0,true]
waiting in usleep: [null,true]
waiting in time_nanosleep: [true,true]
waiting in time_sleep_until: [true,true]
under a millisecond: [null,true]
zero: [0,null,true]
the past: false, warns
negative sleep: ValueError
negative usleep: ValueError
negative nanoseconds: ValueError
too many nanoseconds: ValueError
not a number: TypeError
null: null, warns
