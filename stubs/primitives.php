<?php

// Declarations for IDEs and static analysis. The extension provides the code: never load this file.

namespace Phaenon\Concurrent;

use Amp\CancelledException;
use Closure;
use Countable;
use Iterator;
use IteratorAggregate;
use RuntimeException;

/**
 * Passes items between tasks, in order. No cancellation loses or repeats one.
 *
 * @template T
 * @implements IteratorAggregate<int, T>
 */
final class Channel implements IteratorAggregate, Countable
{
    /** @param int<0, max> $capacity How many items it holds. With 0, a sender waits for a receiver. */
    public function __construct(int $capacity = 0)
    {
    }

    /**
     * Waits for room. If it throws, the item was not sent.
     *
     * @param T $item
     * @throws ChannelClosedException|CancelledException
     */
    public function send(mixed $item): void
    {
    }

    /**
     * Sends only if that needs no wait.
     *
     * @param T $item
     * @throws ChannelClosedException
     */
    public function trySend(mixed $item): bool
    {
    }

    /**
     * @return T
     * @throws ChannelClosedException Once it is closed and drained.
     * @throws CancelledException
     */
    public function receive(): mixed
    {
    }

    /** Refuses further items. Those that it holds can still be received. */
    public function close(): void
    {
    }

    /** @phpstan-impure */
    public function count(): int
    {
    }

    /**
     * Receives until it is closed and drained.
     *
     * @return Iterator<int, T>
     */
    public function getIterator(): Iterator
    {
    }

    /**
     * Receives from the first of the channels to have an item.
     *
     * @template K of array-key
     * @template V
     * @param non-empty-array<K, Channel<V>> $channels
     * @return array{K, V} The channel's key, and the item.
     * @throws ChannelClosedException Once all are closed and drained.
     * @throws CancelledException
     */
    public static function select(array $channels): array
    {
    }
}

final class ChannelClosedException extends RuntimeException
{
}

/** Limits how many tasks run a callback at once. */
final class Semaphore
{
    /** @param positive-int $permits */
    public function __construct(int $permits)
    {
    }

    /**
     * Waits for a permit, in order of arrival, and holds it for the length of the callback.
     *
     * @template R
     * @param callable(): R $callback
     * @return R
     * @throws CancelledException
     */
    public function use(callable $callback): mixed
    {
    }
}

/**
 * A value that each task has to itself, and that the tasks which it spawns start with.
 *
 * @template T
 */
final class TaskLocal
{
    /** @param T $default */
    public function __construct(mixed $default = null)
    {
    }

    /**
     * @phpstan-impure
     * @return T
     */
    public function get(): mixed
    {
    }

    /**
     * @template R
     * @param T $value
     * @param Closure(): R $body
     * @return R
     */
    public function with(mixed $value, Closure $body): mixed
    {
    }
}
