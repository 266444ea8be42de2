<?php

// Each thread waits in a task until all are in a scope, and then runs random programs and calls the servers.

namespace Phaenon\Tests\Random;

use Phaenon\Concurrent\Scope;

require __DIR__ . '/random.php';

[$arrivals, $threads] = [getenv('PAGE_ARRIVALS'), (int) getenv('PAGE_THREADS')];
$number = Scope::run(fn () => Scope::spawn(function () use ($arrivals, $threads): int {
    flock($file = fopen($arrivals, 'a'), LOCK_EX);
    fwrite($file, '.');
    $number = fstat($file)['size'];
    flock($file, LOCK_UN);
    while (fstat($file)['size'] < ceil($number / $threads) * $threads) {
        usleep(1000);
    }
    return $number;
})->await(), timeout: HUNG_AFTER);

$kinds = kinds('stream', 'flock', 'pdo-sqlite');
array_map(fn (Kind $kind) => $kind->start(), $kinds);
throwWarnings();
foreach (range(4 * $number, 4 * $number + 3) as $seed) {
    check($seed, $kinds);
}
require __DIR__ . '/hosted-page.php';
