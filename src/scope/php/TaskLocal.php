<?php

declare(strict_types=1);

namespace Phaenon\Concurrent;

use Phaenon\Internal\Scopes;

/** A value that each task has to itself, and that the tasks which it spawns start with. */
final class TaskLocal
{
    public function __construct(private readonly mixed $default = null)
    {
    }

    public function get(): mixed
    {
        return Scopes::local($this, $this->default);
    }

    public function with(mixed $value, \Closure $body): mixed
    {
        return Scopes::bind($this, $value, $body);
    }
}
