<?php

declare(strict_types=1);

namespace Phaenon\Concurrent;

use Phaenon\Internal\Scopes;

/** Lets at most `$permits` tasks at a time run a callback. */
final class Semaphore
{
    public function __construct(private readonly int $permits)
    {
        if ($permits < 1) {
            throw new \ValueError(__METHOD__ . '(): Argument #1 ($permits) must be greater than 0');
        }
    }

    public function use(callable $callback): mixed
    {
        return Scopes::withPermit($this, $this->permits, $callback(...));
    }
}
