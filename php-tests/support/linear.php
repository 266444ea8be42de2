<?php

require_once __DIR__ . '/cpu-time.php';
require_once __DIR__ . '/scale.php';

function processor_seconds(Closure $work): float
{
    $start = cpu_seconds();
    $work();
    return cpu_seconds() - $start;
}

/**
 * Says whether ten times the size costs nearer to 10 than to 100 times as much. It counts processor time, which other
 * processes hardly change, and tries again before it says no. Only the larger size is far beyond the pool of fibers,
 * which makes it up to three times dearer for each task. `$work` returns how many things it has done.
 */
function growth(string $name, int $size, Closure $work): void
{
    gc_disable(); // Each collection visits every task, natively too.
    $cost = fn (int $size): float => processor_seconds(fn () => $work($size) === $size || print("$name: work lost\n"));
    $cost($size);
    for ($ratios = []; count($ratios) < 4 && min([INF, ...$ratios]) > 50;) {
        $ratios[] = round(3 / ($cost($size) + $cost($size) + $cost($size)) * $cost(10 * $size));
    }
    echo "$name: ", min($ratios) <= 50 ? 'linear' : implode(', ', $ratios) . ' times as long', "\n";
}
