<?php

// Jobs of a query and a 200 ms HTTP call, from a Redis queue, on stock workers and on ours.
// Usage: [BENCH_JOBS=400] make bench-workers

declare(strict_types=1);

require __DIR__ . '/../php-tests/support/laravel-queue.php';

const LEAST_SPEED = 15;
const MOST_MEMORY = 0.1;

/** The most that the process has had resident, in MB. */
function peakMemory(Artisan $worker): float
{
    preg_match('/VmHWM:\s*(\d+)/', file_get_contents("/proc/{$worker->pid()}/status"), $found);

    return $found[1] / 1024;
}

/**
 * The clock runs from when the workers, which have started, are given the jobs.
 *
 * @return array{float, float} jobs per second, and MB
 */
function measure(QueueApplication $app, int $jobs, string $url, int $processes, ?int $concurrency): array
{
    $app->reset('redis');
    $app->push(array_fill_keys(array_map(fn (int $n): string => "j$n", range(1, $jobs)), [
        'does' => 'call',
        'url' => $url,
    ]));
    $app->ask('RENAME queues:default held');
    $start = fn (): Artisan => $app->work($concurrency, '--memory=1024');
    $workers = array_map($start, range(1, $processes));
    $app->await('looping', $processes);

    $began = hrtime(true);
    $app->ask('RENAME held queues:default');
    while ($app->ask('EXISTS queues:default queues:default:reserved')) {
        usleep(10_000);
        hrtime(true) - $began < (60 + $jobs) * 1e9 || throw new RuntimeException($workers[0]->output());
    }
    $seconds = (hrtime(true) - $began) / 1e9;
    $memory = array_sum(array_map(peakMemory(...), $workers));
    array_map(fn (Artisan $worker): int => $worker->signal(SIGTERM)->wait(), $workers);
    $done = $app->notes('end ');
    if (count($done) !== $jobs || count(array_unique($done)) !== $jobs) {
        throw new RuntimeException(count($done) . " of $jobs jobs ran: " . implode(', ', $app->failures()));
    }

    return [$jobs / $seconds, $memory];
}

$jobs = filter_var(getenv('BENCH_JOBS') ?: 400, FILTER_VALIDATE_INT, ['options' => ['min_range' => 1]])
    ?: throw new ValueError('BENCH_JOBS must be a whole number above 0.');
putenv('NO_EVENTS=1');
$app = new QueueApplication(Site::start(), Server::redis());
$url = Server::http()->url('/after/200/done');
$ways = [
    'one stock worker' => [1, null],
    'twenty stock workers' => [20, null],
    '--concurrency=20' => [1, 20],
    '--concurrency=200' => [1, 200],
];
[$speeds, $memories] = [[], []];
foreach ($ways as $way => [$processes, $concurrency]) {
    [$speeds[$way], $memories[$way]] = measure($app, $jobs, $url, $processes, $concurrency);
    $times = $speeds[$way] / $speeds['one stock worker'];
    printf("%-21s %6.1f jobs/s %6.1fx %6.0f MB\n", $way, $speeds[$way], $times, $memories[$way]);
}
$speed = $speeds['--concurrency=20'] / $speeds['one stock worker'];
$memory = $memories['--concurrency=20'] / $memories['twenty stock workers'];
printf("At 20: %.1fx the jobs of one (at least %d),", $speed, LEAST_SPEED);
printf(" in %.3f of the memory of twenty (at most %.1f).\n", $memory, MOST_MEMORY);
exit((int) ($speed < LEAST_SPEED || $memory > MOST_MEMORY));
