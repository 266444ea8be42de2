<?php

// Declarations for IDEs and static analysis, for projects without amphp/amp. Never load this file.

namespace Amp;

use Closure;
use Exception;
use Throwable;

/**
 * Makes a future that other code completes.
 *
 * @template T
 */
final class DeferredFuture
{
    /** @param T $value */
    public function complete(mixed $value = null): void
    {
    }

    public function error(Throwable $throwable): void
    {
    }

    /** @phpstan-impure */
    public function isComplete(): bool
    {
    }

    /** @return Future<T> */
    public function getFuture(): Future
    {
    }
}

/** Is requested when one of the signals arrives. A second one acts as it did before. */
final class SignalCancellation implements Cancellation
{
    /** @param int|list<int> $signals */
    public function __construct(array|int $signals, string $message = 'Operation cancelled by signal')
    {
    }

    public function subscribe(Closure $callback): string
    {
    }

    public function unsubscribe(string $id): void
    {
    }

    public function isRequested(): bool
    {
    }

    public function throwIfRequested(): void
    {
    }
}

class SignalException extends Exception
{
    public function __construct(string $message = 'Operation cancelled by signal')
    {
    }
}
