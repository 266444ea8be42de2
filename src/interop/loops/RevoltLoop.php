<?php

declare(strict_types=1);

namespace Phaenon\Internal;

use Revolt\EventLoop;
use Revolt\EventLoop\Driver;
use Revolt\EventLoop\Suspension;

/** Runs the scheduler from Revolt's loop, under any driver, with one stream watcher and one timer. */
final class RevoltLoop
{
    private static ?self $current = null;

    private ?string $deferred = null;
    private ?string $watcher = null;
    private ?string $timer = null;

    private function __construct(private readonly Driver $driver)
    {
    }

    /** Called as Revolt is loaded, so that any choice of the application's comes later and wins. */
    public static function offerDriver(): void
    {
        if (!\getenv('REVOLT_DRIVER')) {
            $driver = new \Phaenon\Revolt\Driver();
            $traced = \getenv('REVOLT_DRIVER_DEBUG_TRACE');
            EventLoop::setDriver($traced ? new Driver\TracingDriver($driver) : $driver);
        }
    }

    /** Replaces a driver that a fatal error has stopped in mid-run, which `setDriver()` refuses to do. */
    public static function restart(): void
    {
        (new \ReflectionProperty(EventLoop::class, 'driver'))->setValue(null, new \Phaenon\Revolt\Driver());
    }

    public static function suspension(): Suspension
    {
        return EventLoop::getSuspension();
    }

    public static function alert(): void
    {
        $driver = EventLoop::getDriver();
        if (self::$current === null || self::$current->driver !== $driver) {
            self::$current = new self($driver);
        }
        self::$current->tickSoon();
    }

    /** Not a microtask, which a busy task could repeat until Revolt's own events starve. */
    private function tickSoon(): void
    {
        $this->deferred ??= $this->driver->defer(function (): void {
            $this->deferred = null;
            $this->tick();
        });
    }

    private function tick(): void
    {
        [$dueIn, $hasDescriptors] = Runtime::tick();
        if ($this->timer !== null) {
            $this->driver->cancel($this->timer);
            $this->timer = null;
        }
        if ($dueIn === 0.0) {
            $this->tickSoon();
        } elseif ($dueIn !== null) {
            $this->timer = $this->driver->delay($dueIn, $this->tick(...));
        }
        if ($hasDescriptors) {
            $this->watcher ??= $this->driver->onReadable(Runtime::reactorStream(), $this->tick(...));
        } elseif ($this->watcher !== null) {
            $this->driver->cancel($this->watcher);
            $this->watcher = null;
        }
    }
}
