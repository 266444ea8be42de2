<?php

// The CPU cost per task of spawning, timing out and cancelling, with 10,000 and with 100,000 tasks at once.
// Usage: php -d extension=phaenon -d memory_limit=-1 scale.php

declare(strict_types=1);

use Amp\CancelledException;
use Amp\DeferredCancellation;
use Phaenon\Concurrent\Scope;

function cpuSeconds(): float
{
    $u = getrusage();

    return $u['ru_utime.tv_sec'] + $u['ru_stime.tv_sec'] + ($u['ru_utime.tv_usec'] + $u['ru_stime.tv_usec']) / 1e6;
}

function spawnAll(int $count, Closure $task): void
{
    for ($i = 0; $i < $count; ++$i) {
        Scope::spawn($task);
    }
}

$workloads = [
    'spawn' => static fn (int $count) => Scope::run(static fn () => spawnAll($count, static fn () => null)),
    'spawn and wait' => static fn (int $count) => Scope::run(
        static fn () => spawnAll($count, static fn () => Scope::sleep(0.001)),
    ),
    'time out' => static fn (int $count) => Scope::run(static fn () => spawnAll($count, static function (): void {
        try {
            Scope::run(static fn () => Scope::sleep(60), timeout: 0.001);
        } catch (CancelledException) {
            return;
        }
    })),
    'cancel' => static function (int $count): void {
        $stop = new DeferredCancellation();
        try {
            Scope::run(static function () use ($count, $stop): void {
                spawnAll($count, static fn () => Scope::sleep(60));
                Scope::spawn($stop->cancel(...));
            }, cancellation: $stop->getCancellation());
        } catch (CancelledException) {
            return;
        }
    },
];

/** The median of three runs, in nanoseconds per task. */
function costPerTask(Closure $workload, int $count): float
{
    for ($costs = []; count($costs) < 3;) {
        $start = cpuSeconds();
        $workload($count);
        $costs[] = (cpuSeconds() - $start) * 1e9 / $count;
    }
    sort($costs);

    return $costs[1];
}

printf("%-15s %10s %10s %7s\n", 'ns per task', '10,000', '100,000', 'growth');
foreach ($workloads as $name => $workload) {
    [$few, $many] = [costPerTask($workload, 10_000), costPerTask($workload, 100_000)];
    printf("%-15s %10.0f %10.0f %6.2fx\n", $name, $few, $many, $many / $few);
}
