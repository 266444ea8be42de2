<?php

declare(strict_types=1);

namespace Phaenon\Laravel;

use Illuminate\Database\DatabaseTransactionsManager;
use Illuminate\Support\Collection;
use Phaenon\Internal\Tasks;

/** Gives each outermost transaction a manager of its own, which the tasks inside it share. */
final class TransactionsManager extends DatabaseTransactionsManager
{
    /** @var array<DatabaseTransactionsManager> By connection, the latest last. Each task has its own. */
    private array $open = [];

    /** @var \WeakMap<parent, true> Other tasks may still have these among their open ones. */
    private \WeakMap $forgotten;

    public function __construct()
    {
        parent::__construct();
        $this->forgotten = new \WeakMap();
        Tasks::separate($this, ['open']);
    }

    public function begin(mixed $connection, mixed $level): void
    {
        $manager = ($level > 1 ? $this->open[$connection] ?? null : null) ?? new DatabaseTransactionsManager();
        unset($this->open[$connection]);
        ($this->open[$connection] = $manager)->begin($connection, $level);
    }

    /** Laravel 8 gives no levels. */
    public function commit(mixed $connection, mixed $levelBeingCommitted = 1, mixed $newTransactionLevel = 0): mixed
    {
        // @mago-expect analysis:invalid-return-statement,nullable-return-statement (Laravel ignores the result)
        return ($this->open[$connection] ?? null)?->commit($connection, $levelBeingCommitted, $newTransactionLevel);
    }

    public function rollback(mixed $connection, mixed $newTransactionLevel): void
    {
        ($this->open[$connection] ?? null)?->rollback($connection, $newTransactionLevel);
    }

    /** Drops the transactions of a connection, and runs none of their callbacks. */
    public function forget(string $connection): void
    {
        if (isset($this->open[$connection])) {
            $this->forgotten[$this->open[$connection]] = true;
        }
        unset($this->open[$connection]);
    }

    public function addCallback(mixed $callback): mixed
    {
        // @mago-expect analysis:invalid-return-statement (only the parent's comment says void)
        return $this->innermost()->addCallback($callback);
    }

    public function addCallbackForRollback(mixed $callback): mixed
    {
        // @mago-expect analysis:invalid-return-statement (only the parent's comment says void)
        return $this->innermost()->addCallbackForRollback($callback);
    }

    /** Laravel 8's name for the pending ones. */
    public function getTransactions(): Collection
    {
        return $this->getPendingTransactions();
    }

    public function getPendingTransactions(): Collection
    {
        // @mago-expect analysis:less-specific-return-statement (it cannot infer through `flatMap()`)
        return Collection::make($this->open)->flatMap($this->pendingIn(...));
    }

    public function callbackApplicableTransactions(): Collection
    {
        return $this->getPendingTransactions();
    }

    public function getCommittedTransactions(): Collection
    {
        return Collection::make($this->open)
            ->flatMap(fn (DatabaseTransactionsManager $it): Collection => $it->getCommittedTransactions());
    }

    private function pendingIn(parent $manager): Collection
    {
        return match (true) {
            isset($this->forgotten[$manager]) => new Collection(),
            method_exists($manager, 'getTransactions') => $manager->getTransactions(),
            default => $manager->getPendingTransactions(),
        };
    }

    private function innermost(): parent
    {
        return Collection::make($this->open)
            ->last(fn (DatabaseTransactionsManager $it): bool => $this->pendingIn($it)->isNotEmpty())
            ?? new DatabaseTransactionsManager();
    }
}
