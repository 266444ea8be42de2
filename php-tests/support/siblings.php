<?php

/** Whether a sibling runs while a library talks to its server. */

use Phaenon\Concurrent\Scope;

require_once __DIR__ . '/libraries.php';

/** Whether `$code` gives `$expected`, and a sibling that is ready stays out meanwhile. */
function runsAlone(Closure $code, mixed $expected): bool
{
    $hasRun = false;
    $own = function () use ($code, $expected, &$hasRun) {
        return $code() === $expected && !$hasRun;
    };
    return together($own, function () use (&$hasRun) {
        $hasRun = true;
    })[0];
}

/** Whether two tasks each get `$expected`, although the relay holds their answers back until both have asked. */
function askAtOnce(Server $relay, Closure $code, mixed $expected): bool
{
    $relay->hold();
    $release = function () use ($relay, $expected) {
        while ($relay->held() < 2) {
            usleep(1000);
        }
        $relay->hold(false);
        return $expected;
    };
    return Scope::run(fn () => together($code, $code, $release), timeout: 60) === [$expected, $expected, $expected];
}
