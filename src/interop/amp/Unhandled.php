<?php

declare(strict_types=1);

namespace Phaenon\Internal;

/** Warns of a failure that no scope reports, if its future is destroyed before anybody has looked at it. */
final class Unhandled
{
    public bool $seen = false;

    public function __construct(private readonly \Throwable $failure)
    {
    }

    public function __destruct()
    {
        if (!$this->seen) {
            \trigger_error(
                "A future failed and was neither awaited nor ignored: {$this->failure}",
                \E_USER_WARNING,
            );
        }
    }
}
