<?php

declare(strict_types=1);

function cpuNanoseconds(): float
{
    $u = getrusage();

    return ($u['ru_utime.tv_sec'] + $u['ru_stime.tv_sec']) * 1e9
        + ($u['ru_utime.tv_usec'] + $u['ru_stime.tv_usec']) * 1e3;
}

/** Wall and CPU nanoseconds per operation, as a line. $work returns how many it completed, which must be $expected. */
function timePer(int $expected, Closure $work): string
{
    [$wall, $cpu] = [hrtime(true), cpuNanoseconds()];
    $done = $work();
    [$wall, $cpu] = [hrtime(true) - $wall, cpuNanoseconds() - $cpu];
    $done === $expected or throw new LogicException("completed $done of $expected operations");

    return sprintf("%.1f %.1f\n", $wall / $expected, $cpu / $expected);
}
