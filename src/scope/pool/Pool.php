<?php

declare(strict_types=1);

namespace Phaenon\Concurrent;

use Phaenon\Internal\PoolEntry;
use Phaenon\Internal\Pools;

/** Lends each of at most `$size` connections to one task at a time. */
final class Pool
{
    private readonly \Closure $factory;

    /** @var array<int, PoolEntry> The longest idle first. */
    private array $idle = [];

    private int $calls = 0;

    /** @var \WeakMap<PoolEntry, true> */
    private \WeakMap $entries;

    private int $opening = 0;

    private bool $isClosed = false;

    public function __construct(
        callable $factory,
        private readonly int $size,
        private readonly ?float $maxIdle = null,
        private readonly ?float $maxLifetime = null,
        private readonly ?string $persistent = null,
    ) {
        $limits = ['#2 ($size)' => $size, '#3 ($maxIdle)' => $maxIdle, '#4 ($maxLifetime)' => $maxLifetime];
        foreach ($limits as $name => $it) {
            if (!(($it ?? 1) > 0)) {
                throw new \ValueError(__METHOD__ . "(): Argument $name must be greater than 0");
            }
        }
        $this->factory = $factory(...);
        $this->entries = new \WeakMap();
    }

    public function use(callable $callback): mixed
    {
        $this->refuseIfClosed();
        $this->calls++;
        try {
            return Pools::lend($this, $this->size, $callback(...));
        } finally {
            $this->calls--;
        }
    }

    public function close(): void
    {
        $this->isClosed = true;
        $this->idle = [];
    }

    /** @return array{idle: int, lent: int, waiting: int} */
    public function counts(): array
    {
        $this->dropExpired();
        $lent = \count($this->entries) - \count($this->idle) + $this->opening;

        return ['idle' => \count($this->idle), 'lent' => $lent, 'waiting' => \max(0, $this->calls - $lent)];
    }

    private function refuseIfClosed(): void
    {
        if ($this->isClosed) {
            throw new \Error('Phaenon\Concurrent\Pool::use(): The pool is closed');
        }
    }

    private function dropExpired(): void
    {
        if ($this->maxIdle !== null || $this->maxLifetime !== null) {
            $isFresh = fn (PoolEntry $entry): bool => !$entry->hasExpired($this->maxIdle, $this->maxLifetime);
            $this->idle = \array_filter($this->idle, $isFresh);
        }
    }

    private function take(): PoolEntry
    {
        $this->refuseIfClosed();
        $this->dropExpired();
        while ($entry = \array_pop($this->idle)) {
            if (!Pools::hasHungUp($entry)) {
                return $entry;
            }
        }
        $this->opening++;
        try {
            $this->entries[$entry = new PoolEntry($this->factory, $this->persistent)] = true;
        } finally {
            $this->opening--;
        }

        return $entry;
    }

    private function keep(PoolEntry $entry): void
    {
        if (!$this->isClosed) {
            $entry->idleSince = PoolEntry::now();
            $this->idle[] = $entry;
        }
    }
}
