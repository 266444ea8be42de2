<?php

declare(strict_types=1);

namespace Phaenon\Internal;

/** Where one task's status is, among the connections of a PooledPdo. */
final class PdoUser
{
    public ?PoolEntry $last = null;

    public ?PoolEntry $inserted = null;

    public function __construct(public readonly int $task)
    {
    }
}
