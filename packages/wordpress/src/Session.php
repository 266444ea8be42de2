<?php

declare(strict_types=1);

namespace Phaenon\WordPress;

/** @internal What has been done on the main connection that a read on another would miss. */
final class Session
{
    /** Counts the statements that may have changed something. */
    public int $clock = 0;

    private bool $isInTransaction = false;

    private bool $hasOwnState = false;

    /** @var array<string, int> When each table was last changed. `*` stands for all. */
    private array $changed = [];

    public function isPlain(): bool
    {
        return !$this->isInTransaction && !$this->hasOwnState;
    }

    public function noteOwnState(): void
    {
        $this->hasOwnState = true;
    }

    public function noteNewConnection(): void
    {
        $this->isInTransaction = false;
    }

    public function note(Statement $statement, bool $hasSucceeded): void
    {
        $this->hasOwnState = $this->hasOwnState || $statement->lasts();
        $this->isInTransaction = $this->isInTransaction ? !($hasSucceeded && $statement->ends()) : $statement->begins();
        foreach ($statement->changes() as $table) {
            $this->changed[$table] = ++$this->clock;
        }
    }

    /** Whether a read that began at that `$clock` may give another answer now. */
    public function hasOutdated(Statement $read, int $clock): bool
    {
        $isChanged = fn (string $name): bool => ($this->changed[$name] ?? 0) > $clock;
        return !$this->isPlain() || $this->clock > $clock && \array_filter(['*', ...$read->names()], $isChanged);
    }
}
