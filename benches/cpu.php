<?php

declare(strict_types=1);

function cpuNanoseconds(): float
{
    $u = getrusage();

    return ($u['ru_utime.tv_sec'] + $u['ru_stime.tv_sec']) * 1e9
        + ($u['ru_utime.tv_usec'] + $u['ru_stime.tv_usec']) * 1e3;
}

/** CPU nanoseconds per operation; $work returns how many it completed, which must be $expected. */
function cpuPer(int $expected, Closure $work): float
{
    $start = cpuNanoseconds();
    $done = $work();
    $spent = cpuNanoseconds() - $start;
    $done === $expected or throw new LogicException("completed $done of $expected operations");

    return $spent / $expected;
}
