<?php

declare(strict_types=1);

namespace Phaenon\Internal;

/** Held by the tasks inside a transaction of a PooledPdo. It is rolled back if they all end first. */
final class PdoTransaction
{
    /** @param ?PoolEntry $entry null once it has ended */
    public function __construct(public ?PoolEntry $entry)
    {
    }

    public function __destruct()
    {
        if ($this->entry === null) {
            return;
        }
        try {
            @$this->entry->connection->rollBack();
        } catch (\Exception) {
            // Then the connection is dead, and will be replaced.
        }
        $this->entry->transaction = null;
        Pools::notify();
    }
}
