<?php

// Declarations for IDEs and static analysis. The extension provides the code: never load this file.

namespace Phaenon\Concurrent;

use Amp\Cancellation;
use Amp\CancelledException;
use Amp\Future;
use Closure;
use LogicException;

/** Structured concurrency: a scope ends only when every task spawned in it has ended. */
final class Scope
{
    /**
     * Runs the body in the calling fiber and joins its tasks. A failure cancels the rest and is rethrown here.
     *
     * @template R
     * @param Closure(): R $body
     * @param float|int|null $timeout The deadline, in seconds from now.
     * @param float|int|null $grace This many seconds after a cancellation, all that still runs is unwound.
     * @return R
     * @throws CancelledException
     */
    public static function run(
        Closure $body,
        float|int|null $timeout = null,
        ?Cancellation $cancellation = null,
        float|int|null $grace = null,
    ): mixed {
    }

    /**
     * Calls the body, and lets no other task's PHP code run until it returns. Its waits obey the deadline.
     *
     * @template R
     * @param Closure(): R $body
     * @return R
     */
    public static function atomic(Closure $body): mixed
    {
    }

    /**
     * Adds a task to the innermost scope. It starts at the caller's next wait.
     *
     * @template T
     * @param Closure(): T $task
     * @return Future<T>
     * @throws LogicException Outside a scope.
     */
    public static function spawn(Closure $task): Future
    {
    }

    /**
     * Awaits the futures under the current scope's cancellation. Keys and their order are kept.
     *
     * @template K of array-key
     * @template T
     * @param iterable<K, Future<T>> $tasks
     * @return ($tasks is list ? list<T> : array<K, T>)
     * @throws CancelledException
     */
    public static function all(iterable $tasks): array
    {
    }

    /**
     * Runs a task for each item in a new scope. Keys and their order are kept.
     *
     * @template K of array-key
     * @template V
     * @template U
     * @param iterable<K, V> $items
     * @param Closure(V): U $task
     * @param positive-int|null $limit The most tasks at once. Items are drawn as places come free.
     * @return ($items is list ? list<U> : array<K, U>)
     * @throws CancelledException
     */
    public static function map(iterable $items, Closure $task, ?int $limit = null): array
    {
    }

    /**
     * Like map(), but gives completed futures, and a failure cancels nothing.
     *
     * @template K of array-key
     * @template V
     * @template U
     * @param iterable<K, V> $items
     * @param Closure(V): U $task
     * @param positive-int|null $limit
     * @return ($items is list ? list<Future<U>> : array<K, Future<U>>)
     * @throws CancelledException
     */
    public static function settle(iterable $items, Closure $task, ?int $limit = null): array
    {
    }

    /**
     * Like map(), but keeps no results, so it can drain a channel or an endless generator.
     *
     * @template V
     * @param iterable<mixed, V> $items
     * @param Closure(V): mixed $task
     * @param positive-int|null $limit
     * @param (Closure(\Throwable, V): mixed)|null $onError Runs in the task that failed, which then cancels nothing.
     * @throws CancelledException
     */
    public static function each(iterable $items, Closure $task, ?int $limit = null, ?Closure $onError = null): void
    {
    }

    /**
     * Races the closures. The first to return or throw decides; the rest are cancelled and joined.
     *
     * @template T
     * @param iterable<Closure(): T> $closures
     * @return T
     * @throws CancelledException
     */
    public static function first(iterable $closures): mixed
    {
    }

    /**
     * Opens a scope that the enclosing cancellation does not reach, for clean-up that has to wait.
     *
     * @template R
     * @param Closure(): R $body
     * @param float|int|null $timeout The shield's own deadline, in seconds from now.
     * @return R
     * @throws CancelledException
     */
    public static function shield(Closure $body, float|int|null $timeout = null): mixed
    {
    }

    /** The current scope's token; a NullCancellation outside a scope. */
    public static function cancellation(): Cancellation
    {
    }

    /**
     * Waits while other tasks run. Zero only yields.
     *
     * @throws CancelledException
     */
    public static function sleep(float $seconds): void
    {
    }

    /**
     * Throws if the current scope is cancelled. In a long computation it also lets other tasks run.
     *
     * @throws CancelledException
     */
    public static function checkpoint(): void
    {
    }

    /**
     * Like checkpoint(), but answers instead of throwing.
     *
     * @phpstan-impure
     */
    public static function cancelled(): bool
    {
    }

    /**
     * Every live task. Places are given as file:line.
     *
     * @phpstan-impure
     * @return list<array{
     *     id: int,
     *     spawned: string,
     *     state: 'queued'|'running'|'waiting',
     *     waitsFor: string|null,
     *     at: string|null,
     *     parent?: int,
     *     waited?: float,
     *     backtrace?: list<array{function: string, class?: string, type?: string, file?: string, line?: int}>,
     * }>
     */
    public static function tasks(): array
    {
    }
}
