<?php

declare(strict_types=1);

namespace Phaenon\Revolt;

use Phaenon\Internal\Runtime;
use Revolt\EventLoop\Internal\AbstractDriver;
use Revolt\EventLoop\Internal\DriverCallback;
use Revolt\EventLoop\Internal\SignalCallback;
use Revolt\EventLoop\Internal\StreamCallback;
use Revolt\EventLoop\Internal\StreamWritableCallback;
use Revolt\EventLoop\Internal\TimerCallback;
use Revolt\EventLoop\Internal\TimerQueue;
use Revolt\EventLoop\UnsupportedFeatureException;

/** A Revolt driver on Phaenon's reactor. It has no limit on descriptor numbers. */
final class Driver extends AbstractDriver
{
    private readonly TimerQueue $timers;

    /** @var array<int, StreamCallback> By the reactor's id. */
    private array $streams = [];

    /** @var array<string, int> The reactor's id for each of Revolt's. */
    private array $watches = [];

    /** @var array<int, array<string, SignalCallback>> */
    private array $signals = [];

    /** @var \SplQueue<int> */
    private readonly \SplQueue $caught;

    public function __construct()
    {
        parent::__construct();
        $this->timers = new TimerQueue();
        $this->caught = new \SplQueue();
    }

    public function __destruct()
    {
        foreach (\array_merge($this->streams, ...$this->signals) as $callback) {
            $this->deactivate($callback);
        }
    }

    public function onSignal(int $signal, \Closure $closure): string
    {
        if (!\function_exists('pcntl_signal') || !\function_exists('pcntl_signal_dispatch')) {
            throw new UnsupportedFeatureException('Signals need the pcntl extension');
        }

        return parent::onSignal($signal, $closure);
    }

    public function getHandle(): mixed
    {
        return null;
    }

    protected function now(): float
    {
        return \hrtime(true) / 1e9;
    }

    /** @param array<DriverCallback> $callbacks */
    protected function activate(array $callbacks): void
    {
        foreach ($callbacks as $callback) {
            if ($callback instanceof TimerCallback) {
                $this->timers->insert($callback);
            } elseif ($callback instanceof StreamCallback) {
                $watch = Runtime::watch($callback->stream, $callback instanceof StreamWritableCallback);
                $this->streams[$watch] = $callback;
                $this->watches[$callback->id] = $watch;
            } elseif ($callback instanceof SignalCallback) {
                $this->catchSignal($callback->signal);
                $this->signals[$callback->signal][$callback->id] = $callback;
            }
        }
    }

    protected function deactivate(DriverCallback $callback): void
    {
        if ($callback instanceof TimerCallback) {
            $this->timers->remove($callback);
        } elseif (isset($this->watches[$callback->id])) {
            Runtime::unwatch($this->watches[$callback->id]);
            unset($this->streams[$this->watches[$callback->id]], $this->watches[$callback->id]);
        } elseif ($callback instanceof SignalCallback && isset($this->signals[$callback->signal][$callback->id])) {
            unset($this->signals[$callback->signal][$callback->id]);
            if ($this->signals[$callback->signal] === []) {
                unset($this->signals[$callback->signal]);
                \pcntl_signal($callback->signal, \SIG_DFL);
            }
        }
    }

    protected function dispatch(bool $blocking): void
    {
        $timeout = 0.0;
        if (!$this->enqueueSignals() && $blocking) {
            $next = $this->timers->peek();
            $timeout = $next === null ? null : $next - $this->now();
        }
        foreach (Runtime::turn($timeout) as $watch) {
            // The id may be that of another instance, or a signal handler may have cancelled it.
            isset($this->streams[$watch]) && $this->enqueueCallback($this->streams[$watch]);
        }
        for ($now = $this->now(); $timer = $this->timers->extract($now);) {
            $this->enqueueCallback($timer);
        }
    }

    private function catchSignal(int $signal): void
    {
        $caught = $this->caught;
        $note = static fn (int $signal) => $caught->enqueue($signal);
        if (!isset($this->signals[$signal]) && !@\pcntl_signal($signal, $note)) {
            throw new UnsupportedFeatureException("Signal {$signal} cannot be handled");
        }
    }

    /** Returns whether there were any. */
    private function enqueueSignals(): bool
    {
        \function_exists('pcntl_signal_dispatch') && \pcntl_signal_dispatch();
        $any = !$this->caught->isEmpty();
        while (!$this->caught->isEmpty()) {
            foreach ($this->signals[$this->caught->dequeue()] ?? [] as $callback) {
                $this->enqueueCallback($callback);
            }
        }

        return $any;
    }
}
