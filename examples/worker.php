<?php

// Usage: php -d extension=phaenon worker.php HOST PORT
// Works on the Redis list "jobs", whose items are like {"id": 7, "seconds": 0.5}. SIGTERM drains it.
// A job stays in "jobs:taken" until it is done or in "jobs:failed", so none is lost even if this is killed.

declare(strict_types=1);

use Amp\SignalCancellation;
use Phaenon\Concurrent\Pool;
use Phaenon\Concurrent\Scope;
use Phaenon\Concurrent\TaskLocal;

const TERMINATE = 15;

$jobId = new TaskLocal('-');
$log = fn (string $text): int => print("[{$jobId->get()}] $text\n");
$pool = new Pool(function () use ($argv): Redis {
    $redis = new Redis();
    $redis->connect($argv[1], (int) $argv[2]);

    return $redis;
}, 4);

// The signal only stops the taking of jobs. As the scope's cancellation, it would interrupt those under way.
$take = function (SignalCancellation $stop) use ($pool, $log): Generator {
    while (!$stop->isRequested()) {
        $job = $pool->use(fn (Redis $redis): mixed => $redis->brpoplpush('jobs', 'jobs:taken', 1));
        is_string($job) && yield $job;
    }
    $log('draining');
};

$work = function (string $job) use ($pool, $jobId, $log): void {
    ['id' => $id, 'seconds' => $seconds] = json_decode($job, true, flags: JSON_THROW_ON_ERROR);
    $jobId->with($id, function () use ($seconds, $log): void {
        $log('started');
        Scope::run(fn () => Scope::sleep($seconds), timeout: 30);
        $log('done');
    });
    $pool->use(fn (Redis $redis): mixed => $redis->lRem('jobs:taken', $job, 1));
};

$setAside = function (Throwable $error, string $job) use ($pool, $log): void {
    $log("failed: $job: {$error->getMessage()}");
    $pool->use(fn (Redis $redis): mixed
        => $redis->multi()->lPush('jobs:failed', $job)->lRem('jobs:taken', $job, 1)->exec());
};

Scope::each($take(new SignalCancellation(TERMINATE)), $work, limit: 8, onError: $setAside);
