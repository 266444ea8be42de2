<?php

declare(strict_types=1);

namespace Phaenon\Concurrent;

use Phaenon\Internal\Pools;

/** Lends each of at most `$size` connections to one task at a time. */
final class Pool
{
    private readonly \Closure $factory;

    /** @var list<mixed> */
    private array $idle = [];

    public function __construct(callable $factory, private readonly int $size)
    {
        if ($size < 1) {
            throw new \ValueError(__METHOD__ . '(): Argument #2 ($size) must be greater than 0');
        }
        $this->factory = $factory(...);
    }

    public function use(callable $callback): mixed
    {
        return Pools::lend($this, $this->size, $callback(...));
    }

    private function take(): mixed
    {
        return $this->idle === [] ? ($this->factory)() : \array_pop($this->idle);
    }

    private function keep(mixed $connection): void
    {
        $this->idle[] = $connection;
    }
}
