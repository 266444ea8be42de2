<?php

// Declarations for IDEs and static analysis. The extension provides the code: never load this file.

namespace Phaenon\Concurrent;

use Amp\CancelledException;
use ValueError;

/**
 * Lends each of a limited number of connections to one task at a time.
 *
 * @template C
 */
final class Pool
{
    /**
     * @param (callable(): C)|(callable(string): C) $factory Opens a connection, when one is needed and none is idle.
     * @param positive-int $size The most connections lent at once.
     * @param float|null $maxIdle A connection that has been idle for more seconds is closed instead of lent.
     * @param float|null $maxLifetime So is one that was opened more seconds ago.
     * @param string|null $persistent With it, the factory is given a name for each persistent connection.
     * @throws ValueError If a number is not greater than 0.
     */
    public function __construct(
        callable $factory,
        int $size,
        ?float $maxIdle = null,
        ?float $maxLifetime = null,
        ?string $persistent = null,
    ) {
    }

    /** Drops the idle connections, and each lent one as it comes back. Later calls of use() throw an Error. */
    public function close(): void
    {
    }

    /**
     * @phpstan-impure
     * @return array{idle: int, lent: int, waiting: int}
     */
    public function counts(): array
    {
    }

    /**
     * Waits for a connection, in order of arrival, and lends it for the length of the callback.
     *
     * @template R
     * @param callable(C): R $callback
     * @return R
     * @throws CancelledException
     */
    public function use(callable $callback): mixed
    {
    }
}
