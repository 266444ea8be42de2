<?php

declare(strict_types=1);

namespace Phaenon\Laravel;

use Phaenon\Concurrent\PerTask;
use Phaenon\Concurrent\Scope;

/**
 * @internal Ends each job that runs too long.
 *
 * A job that computes holds up all others, so with a scope's own timeout they would end with it. Here a task watches
 * the clock, and gives back the time for which it could not run. It also keeps putting off an alarm, which therefore
 * rings only inside a job that holds up the process. That matters, since a signal ends every job's `sleep()`.
 */
final class Timeouts
{
    private const TICK = 0.05;

    /** The shortest alarm, in seconds. */
    private const STALL = 1;

    /** @var array<int, Deadline> */
    private array $open = [];

    #[PerTask]
    private ?Deadline $own = null;

    private bool $isWatching = false;

    public function start(): void
    {
        $this->isWatching = true;
        Scope::spawn($this->watch(...));
    }

    public function stop(): void
    {
        $this->isWatching = false;
    }

    /** Returns the handler of the alarm that `$install` sets, and puts this one's back. */
    public function takeHandler(\Closure $install): \Closure
    {
        pcntl_alarm(0);
        $install();
        pcntl_alarm(0);
        $handler = pcntl_signal_get_handler(SIGALRM);
        pcntl_signal(SIGALRM, $this->ring(...));
        $this->setAlarm();

        // @mago-expect analysis:invalid-return-statement (Laravel has installed a closure)
        return $handler;
    }

    /** For the running task. With 0 there is no timeout, or no end to the job's reservation. */
    public function set(int $seconds, int $reservedFor): void
    {
        $now = self::now();
        $latest = $reservedFor > 0 ? $now + $reservedFor - 1 : INF;
        $this->own = $seconds > 0 ? new Deadline($now, $now + $seconds, $latest) : null;
    }

    public function hasExpired(): bool
    {
        return (bool) $this->own?->hasExpired;
    }

    public function run(\Closure $job): void
    {
        if (!$deadline = $this->own) {
            Scope::run($job);

            return;
        }
        $this->open[spl_object_id($deadline)] = $deadline;
        $this->setAlarm();
        try {
            Scope::run($job, cancellation: $deadline->cancellation->getCancellation(), grace: 0);
            // It got to its end after all.
            $this->own = null;
        } catch (\Throwable $error) {
            $deadline->hasExpired || throw $error;
        } finally {
            unset($this->open[spl_object_id($deadline)]);
            $this->setAlarm();
        }
    }

    private static function now(): float
    {
        return hrtime(true) / 1e9;
    }

    private function watch(): void
    {
        while ($this->isWatching) {
            $before = self::now();
            Scope::sleep(self::TICK);
            $now = self::now();
            foreach ($this->open as $deadline) {
                $deadline->lost += $now - $before >= self::STALL ? $now - max($before, $deadline->start) : 0;
                $deadline->extended() <= $now && $deadline->expire();
            }
            $this->setAlarm();
        }
    }

    private function ring(): void
    {
        $own = in_array($this->own, $this->open, true) ? $this->own : null;
        $own && $own->due <= self::now() && $own->expire();
        $this->setAlarm($own && !$own->hasExpired ? [$own] : null);
    }

    /** @param ?list<Deadline> $deadlines */
    private function setAlarm(?array $deadlines = null): void
    {
        $due = array_column($deadlines ?? $this->open, 'due');
        pcntl_alarm($due ? max(self::STALL, (int) ceil(min($due) - self::now())) : 0);
    }
}
