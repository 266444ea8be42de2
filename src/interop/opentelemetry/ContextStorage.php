<?php

declare(strict_types=1);

namespace Phaenon\Internal;

use OpenTelemetry\Context\Context;
use OpenTelemetry\Context\ContextInterface;
use OpenTelemetry\Context\ContextStorage as PlainStorage;
use OpenTelemetry\Context\ContextStorageInterface;
use OpenTelemetry\Context\ContextStorageScopeInterface;
use OpenTelemetry\Context\ExecutionContextAwareInterface;
use OpenTelemetry\Context\ZendObserverFiber;

/**
 * Stands before one of OpenTelemetry's own storages, which know of Fibers but not of tasks, and leaves to that all
 * code but a task's. A task has a plain storage, which goes when it ends.
 */
final class ContextStorage implements ContextStorageInterface, ExecutionContextAwareInterface
{
    /** Whether a Fiber has the contexts of the code that resumes it. */
    private readonly bool $ignoresFibers;

    private function __construct(private readonly ContextStorageInterface&ExecutionContextAwareInterface $outside)
    {
        $this->ignoresFibers = $outside instanceof PlainStorage && !ZendObserverFiber::isEnabled();
    }

    /** Returns null if the application has a storage of another kind, which is left to do as it likes. */
    public static function install(): ?self
    {
        $storage = Context::storage();
        // An anonymous class is named after its interface.
        if (\str_starts_with($storage::class, 'OpenTelemetry\\Context\\') && !\str_contains($storage::class, '@')) {
            Context::setStorage($storage = new self($storage));
        }

        return $storage instanceof self ? $storage : null;
    }

    /** The context for a task that the running code spawns. */
    public static function forChild(): ?ContextInterface
    {
        $storage = self::install();
        if ($storage === null || \Fiber::getCurrent() === null || Runtime::telemetry(false) !== false) {
            return $storage?->current();
        }
        // In a Fiber that has attached nothing this warns, although the application has not asked.
        \set_error_handler(static fn (): bool => true);
        try {
            return $storage->current();
        } finally {
            \restore_error_handler();
        }
    }

    public function current(): ContextInterface
    {
        $own = Runtime::telemetry($this->ignoresFibers);

        return match (true) {
            $own === false => $this->outside->current(),
            $own instanceof PlainStorage => $own->current(),
            default => $own ?? Context::getRoot(),
        };
    }

    public function scope(): ?ContextStorageScopeInterface
    {
        $own = Runtime::telemetry($this->ignoresFibers);

        return match (true) {
            $own === false => $this->outside->scope(),
            $own instanceof PlainStorage => $own->scope(),
            default => null,
        };
    }

    public function attach(ContextInterface $context): ContextStorageScopeInterface
    {
        $own = Runtime::telemetry($this->ignoresFibers);
        if ($own === false) {
            return $this->outside->attach($context);
        }
        if (!$own instanceof PlainStorage) {
            Runtime::setTelemetry($own = self::startingWith($own ?? Context::getRoot()));
        }

        return $own->attach($context);
    }

    public function fork(mixed $id): void
    {
        $this->outside->fork($id);
    }

    public function switch(mixed $id): void
    {
        $this->outside->switch($id);
    }

    public function destroy(mixed $id): void
    {
        $this->outside->destroy($id);
    }

    private static function startingWith(ContextInterface $inherited): PlainStorage
    {
        $storage = new PlainStorage();
        $storage->attach($inherited);
        // After a fork, scope() does not offer what was attached before it.
        $storage->fork(0);
        $storage->switch(0);

        return $storage;
    }
}
