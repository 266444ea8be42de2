<?php

declare(strict_types=1);

namespace Phaenon\Laravel;

use Amp\CancelledException;
use Illuminate\Container\Container;
use Illuminate\Contracts\Queue\Job;
use Illuminate\Queue\Worker as BaseWorker;
use Illuminate\Queue\WorkerOptions;
use Phaenon\Concurrent\Channel;
use Phaenon\Concurrent\Scope;

/**
 * @internal The stock worker's loop, which starts each job as a task and goes on as soon as there is room for another.
 * The methods that take `...$rest` have other parameters in each version of Laravel.
 */
final class Worker extends BaseWorker
{
    /** How soon an idle worker notices a signal, in seconds. */
    private const NAP = 0.1;

    /** @var array<int, Job> */
    private array $running = [];

    /** Has an item if a job has ended since the loop last began. */
    private Channel $ended;

    private JobState $state;
    private Timeouts $timeouts;

    /** What the stock worker would do if the job that has just been reserved timed out. */
    private ?\Closure $onTimeout = null;

    /** Whether jobs, which may queue more, were running when the loop last began. */
    private bool $wasBusy = false;
    private bool $foundNoJob = false;
    private ?\Throwable $crash = null;

    /** @var array<string, mixed> The queue connection's. */
    private array $settings = [];

    public function __construct(BaseWorker $stock, private readonly Container $app, private readonly int $concurrency)
    {
        $this->ended = new Channel(1);
        $this->timeouts = new Timeouts();
        $events = new WorkerEvents($stock->events, $this->timeouts);
        parent::__construct($stock->manager, $events, $stock->exceptions, $stock->isDownForMaintenance);
        $this->resetScope = $stock->resetScope;
    }

    public function daemon(mixed $connectionName, mixed $queue, WorkerOptions $options): mixed
    {
        $this->settings = $this->app->make('config')->get("queue.connections.$connectionName", []);
        $this->state = JobState::of($this->app);

        return Scope::run(function () use ($connectionName, $queue, $options): mixed {
            $this->supportsAsyncSignals() && $this->timeouts->start();
            try {
                return parent::daemon($connectionName, $queue, $options);
            } finally {
                // A failure of the loop must not cancel the jobs.
                $this->waitUntilFewerThan(1);
                $this->timeouts->stop();
            }
        });
    }

    public function process(mixed $connectionName, mixed $job, WorkerOptions $options): void
    {
        $this->timeouts->run(fn (): mixed => parent::process($connectionName, $job, $options));
    }

    /** The stock worker looks at the queue after each job, and a signal ends its sleep. */
    public function sleep(mixed $seconds): void
    {
        [$until, $wasPaused] = [hrtime(true) / 1e9 + $seconds, $this->paused];
        while (($left = $until - hrtime(true) / 1e9) > 0 && !$this->shouldQuit && $this->paused === $wasPaused) {
            try {
                $this->foundNoJob || Scope::sleep(min($left, self::NAP));
                if ($this->foundNoJob && Scope::run($this->ended->receive(...), min($left, self::NAP))) {
                    return;
                }
            } catch (CancelledException) {
                Scope::checkpoint();
            }
        }
        // Even with --sleep=0, the jobs get a turn.
        Scope::sleep(0);
    }

    public function stop(mixed $status = 0, mixed ...$rest): mixed
    {
        $this->waitUntilFewerThan(1);

        return $this->crash ? throw $this->crash : parent::stop($status, ...$rest);
    }

    // @mago-expect analysis:missing-return-statement (unlike its parent, it may return)
    public function kill(mixed $status = 0, mixed ...$rest): void
    {
        // The stock handler of a timeout ends with this, to be rid of the job.
        $this->timeouts->hasExpired() || parent::kill($status, ...$rest);
    }

    protected function daemonShouldRun(WorkerOptions $options, mixed $connectionName, mixed $queue): bool
    {
        count($this->ended) && $this->ended->receive();
        [$this->wasBusy, $this->foundNoJob] = [$this->running !== [], false];

        return parent::daemonShouldRun($options, $connectionName, $queue);
    }

    protected function getNextJob(mixed $connection, mixed $queue): mixed
    {
        $pop = fn (): mixed => parent::getNextJob($connection, $queue);
        $blocks = ($this->settings['driver'] ?? null) === 'redis' && isset($this->settings['block_for']);
        $redis = $blocks ? $this->app->make('redis') : null;
        $job = $redis instanceof RedisManager ? $redis->blocking($pop) : $pop();
        $this->foundNoJob = !$job;

        return $job;
    }

    protected function registerTimeoutHandler(mixed ...$rest): void
    {
        // @mago-expect analysis:too-few-arguments (they are forwarded)
        $this->onTimeout = $this->timeouts->takeHandler(fn (): mixed => parent::registerTimeoutHandler(...$rest));
    }

    protected function resetTimeoutHandler(): void
    {
    }

    protected function runJob(mixed $job, mixed $connectionName, WorkerOptions $options): void
    {
        $this->running[spl_object_id($job)] = $job;
        $onTimeout = $this->onTimeout;
        Scope::spawn(function () use ($job, $connectionName, $options, $onTimeout): void {
            try {
                $this->state->begin();
                $seconds = (int) $this->timeoutForJob($job, $options);
                $onTimeout && $this->timeouts->set($seconds, (int) ($this->settings['retry_after'] ?? 0));
                parent::runJob($job, $connectionName, $options);
                // @mago-expect analysis:invalid-callable (only a timeout that was set expires)
                $this->timeouts->hasExpired() && $onTimeout();
            } catch (\Throwable $error) {
                // This ends the stock worker too.
                [$this->crash, $this->shouldQuit] = [$this->crash ?? $error, true];
            } finally {
                unset($this->running[spl_object_id($job)]);
                isset($this->lastJobProcessedAt) && $this->lastJobProcessedAt = $this->currentTime();
                $this->ended->trySend(true);
            }
        });
        // The job starts before another is reserved.
        Scope::sleep(0);
        $this->waitUntilFewerThan($this->concurrency);
    }

    protected function handleJobException(mixed $connection, mixed $job, WorkerOptions $options, \Throwable $e): void
    {
        $this->timeouts->hasExpired() ? throw $e : parent::handleJobException($connection, $job, $options, $e);
    }

    protected function stopIfNecessary(WorkerOptions $options, mixed $lastRestart, mixed ...$rest): mixed
    {
        if ($this->wasBusy) {
            $options = clone $options;
            $options->stopWhenEmpty = false;
            isset($options->stopWhenEmptyFor) && $options->stopWhenEmptyFor = 0;
        }

        return parent::stopIfNecessary($options, $lastRestart, ...$rest);
    }

    protected function notifyJobOfSignal(int $signal): void
    {
        $own = $this->currentJob;
        try {
            foreach ($this->running as $this->currentJob) {
                parent::notifyJobOfSignal($signal);
            }
        } finally {
            $this->currentJob = $own;
        }
    }

    private function waitUntilFewerThan(int $jobs): void
    {
        while (count($this->running) >= $jobs) {
            $this->ended->receive();
        }
    }
}
