<?php

declare(strict_types=1);

namespace Phaenon\Concurrent;

use Phaenon\Internal\Runtime;

/** Lends each of at most `$size` connections to one task at a time. */
final class Pool
{
    private readonly \Closure $factory;

    /** @var list<mixed> */
    private array $idle = [];

    /** How many more connections may be lent before anyone has to wait. */
    private int $vacancies;

    /** @var array<int, \stdClass> By order of arrival. */
    private array $waiters = [];

    private int $nextServed = 0;

    private int $nextArrival = 0;

    public function __construct(callable $factory, int $size)
    {
        if ($size < 1) {
            throw new \ValueError(__METHOD__ . '(): Argument #2 ($size) must be greater than 0');
        }
        $this->factory = $factory(...);
        $this->vacancies = $size;
    }

    public function use(callable $callback): mixed
    {
        $this->reserve();
        try {
            $connection = $this->idle === [] ? ($this->factory)() : \array_pop($this->idle);

            return Runtime::lend($callback(...), $connection, function (mixed $fit): void {
                $this->idle[] = $fit;
            });
        } finally {
            // One that is not reused must be closed before its successor is opened.
            unset($connection);
            $this->release();
        }
    }

    private function reserve(): void
    {
        if ($this->vacancies > 0) {
            --$this->vacancies;

            return;
        }
        $place = $this->nextArrival++;
        $waiter = $this->waiters[$place] = new \stdClass();
        try {
            while (isset($this->waiters[$place])) {
                Runtime::park($waiter, true);
            }
        } catch (\Throwable $interruption) {
            isset($this->waiters[$place]) || $this->release();
            unset($this->waiters[$place]);

            throw $interruption;
        }
    }

    private function release(): void
    {
        while ($this->nextServed < $this->nextArrival) {
            $waiter = $this->waiters[$this->nextServed] ?? null;
            unset($this->waiters[$this->nextServed++]);
            if ($waiter !== null) {
                Runtime::wake($waiter);

                return;
            }
        }
        ++$this->vacancies;
    }
}
