<?php

declare(strict_types=1);

namespace Phaenon\Laravel;

use Illuminate\Redis\Connections\Connection;

/** @internal A task's use of a Redis connection. It is freed once the task and its children have ended. */
final class Seat
{
    public function __construct(public readonly int $task, public readonly Connection $connection)
    {
    }
}
