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
     * @param callable(): C $factory Opens a connection, when one is needed and none is idle.
     * @param positive-int $size The most connections lent at once.
     * @throws ValueError If the size is less than 1.
     */
    public function __construct(callable $factory, int $size)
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
