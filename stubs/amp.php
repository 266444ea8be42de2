<?php

// Declarations for IDEs and static analysis, for projects without amphp/amp. Never load this file.

namespace Amp;

use Closure;
use Exception;
use Throwable;

/**
 * The result of a task, once it has one.
 *
 * @template-covariant T
 */
final class Future
{
    /**
     * Waits for the result, or throws the task's exception. Only the given token cancels the wait.
     *
     * @return T
     */
    public function await(?Cancellation $cancellation = null): mixed
    {
    }

    /** @phpstan-impure */
    public function isComplete(): bool
    {
    }

    /**
     * Says that nobody will look at a failure. A task's failure still fails its scope.
     *
     * @return Future<T>
     */
    public function ignore(): Future
    {
    }

    /**
     * @template U
     * @param Closure(T): U $map
     * @return Future<U>
     */
    public function map(Closure $map): Future
    {
    }

    /**
     * @template U
     * @param Closure(Throwable): U $catch
     * @return Future<T|U>
     */
    public function catch(Closure $catch): Future
    {
    }

    /**
     * @param Closure(): mixed $finally
     * @return Future<T>
     */
    public function finally(Closure $finally): Future
    {
    }
}

/** A token through which an operation learns that it should stop. */
interface Cancellation
{
    /**
     * @param Closure(CancelledException): mixed $callback Called once, soon after the request.
     * @return string The id for unsubscribe().
     */
    public function subscribe(Closure $callback): string;

    public function unsubscribe(string $id): void;

    /** @phpstan-impure */
    public function isRequested(): bool;

    /** @throws CancelledException */
    public function throwIfRequested(): void;
}

/** Owns a token and requests it: on cancel(), or when this object is destroyed. */
final class DeferredCancellation
{
    public function __construct()
    {
    }

    public function getCancellation(): Cancellation
    {
    }

    /** @phpstan-impure */
    public function isCancelled(): bool
    {
    }

    public function cancel(?Throwable $previous = null): void
    {
    }
}

/** Requested after a number of seconds. */
final class TimeoutCancellation implements Cancellation
{
    public function __construct(float $timeout, string $message = 'Operation timed out')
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

/** Requested as soon as one of its parts is. */
final class CompositeCancellation implements Cancellation
{
    public function __construct(Cancellation ...$cancellations)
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

/** Never requested. */
final class NullCancellation implements Cancellation
{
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

/** Thrown by a cancelled wait. The previous exception, if any, says why. */
class CancelledException extends Exception
{
    public function __construct(?Throwable $previous = null)
    {
    }
}

/** The previous exception of a CancelledException that a deadline caused. */
class TimeoutException extends Exception
{
    public function __construct(string $message = 'Operation timed out')
    {
    }
}
