<?php

declare(strict_types=1);

namespace Phaenon\Internal;

/**
 * The wait of one phasync coroutine. One of those that wait, the leader, watches the reactor in
 * phasync's loop and runs the scheduler for all; the others wait for their flag.
 */
final class PhasyncLoop
{
    private static ?self $leader = null;

    /** @var array<int, self> */
    private static array $followers = [];

    /** @var resource|null */
    private static mixed $reactor = null;

    private bool $resumed = false;

    public static function coroutine(): ?\Fiber
    {
        try {
            return \phasync::isRunning() ? \phasync::getFiber() : null;
        } catch (\LogicException) {
            return null;
        }
    }

    public static function suspension(): self
    {
        return new self();
    }

    public static function alert(): void
    {
        Runtime::setAlarm(0.0);
    }

    public function resume(): void
    {
        $this->resumed = true;
        \phasync::raiseFlag($this);
    }

    public function suspend(): void
    {
        try {
            while (!$this->resumed) {
                (self::$leader ??= $this) === $this ? $this->lead() : $this->follow();
            }
        } finally {
            if (self::$leader === $this) {
                self::$leader = null;
            }
            if (self::$leader === null && self::$followers !== []) {
                \phasync::raiseFlag(self::$followers[\array_key_last(self::$followers)]);
            }
        }
    }

    private function lead(): void
    {
        // Waiting first lets phasync's other coroutines run even when this one only yields.
        \phasync::readable(self::$reactor ??= Runtime::reactorStream(), \PHP_FLOAT_MAX);
        [$dueIn] = Runtime::tick();
        Runtime::setAlarm($dueIn);
    }

    private function follow(): void
    {
        self::$followers[\spl_object_id($this)] = $this;
        try {
            \phasync::awaitFlag($this, \PHP_FLOAT_MAX);
        } finally {
            unset(self::$followers[\spl_object_id($this)]);
        }
    }
}
