<?php

declare(strict_types=1);

namespace Phaenon\Internal;

/**
 * Chooses the connection for each call on a PooledPdo.
 *
 * Nothing is lent: tasks can share any PDO, since each sees its own status there, and a transaction keeps
 * others out. So a choice only has to follow transactions and session state, and else find a free one.
 */
final class PdoRouter
{
    private const MOST_SETTINGS = 100;
    /** What a statement leaves on its connection: what others can be given too, or what they cannot. */
    private const SETTING = 1;
    private const LASTING = 2;

    /** Told when a transaction has begun. */
    public ?\Closure $afterBegin = null;
    /** Told when one has ended. */
    public ?\Closure $afterTransaction = null;

    /** Told when one could not begin, as when no connection was to be had. */
    public ?\Closure $afterFailedBegin = null;

    /** Told which method, if a commit or a rollback has failed with its connection and there is nothing left to end. */
    public ?\Closure $afterLostTransaction = null;

    /** Whether such a commit leaves the tasks on the dead connection until a rollback, as a plain PDO would. */
    public bool $expectsRollBack = false;

    /** Says whether a transaction that begins now must keep all other tasks waiting. */
    public ?\Closure $beginsAtomically = null;

    /** @var array<int, PoolEntry> */
    private array $entries = [];

    private int $opening = 0;

    /** The only one to use, since it has state that the others cannot be given. */
    private ?PoolEntry $pinned = null;

    /** @var array<string, array{int, \Closure(\PDO): mixed}> Each with its serial, in order. */
    private array $settings = [];

    private int $serial = 0;

    /** Each task has its own, and at first its spawner's. */
    private ?PdoTransaction $transaction = null;

    /** Each task has its own, once it has asked. */
    private ?PdoUser $user = null;

    public function __construct(
        private readonly \Closure $connect,
        private readonly int $size,
        private readonly ?string $persistent,
        private readonly bool $isSingle,
    ) {
        Tasks::separate($this, ['transaction', 'user']);
    }

    public function user(): PdoUser
    {
        // @mago-expect analysis:invalid-return-statement,nullable-return-statement (null has no task)
        return $this->user?->task === Tasks::id() ? $this->user : $this->user = new PdoUser(Tasks::id());
    }

    /** The connection that the running code has to use, if any. */
    public function bound(): ?PoolEntry
    {
        return $this->transaction?->entry ?? $this->pinned;
    }

    /** Any will do for the call, which does not ask the server. */
    public function any(): \PDO
    {
        $last = $this->user()->last;
        $isUsable = $last !== null && Pools::isVacant($last->connection) && $last->configured === $this->serial;

        return ($this->bound() === null && $isUsable ? $last : $this->choose())->connection;
    }

    /** The caller must use it before it waits. */
    public function choose(?PoolEntry $preferred = null): PoolEntry
    {
        $preferred ??= $this->user()->last;
        do {
            $entry = $this->bound() ?? $this->keptOrVacant($preferred);
            $this->configure($entry);
        } while (($this->bound() ?? $entry) !== $entry);

        return $entry;
    }

    /**
     * Runs `$call` on `$entry`, and notes what that has begun or ended.
     *
     * @param \Closure(\PDO): mixed $call
     */
    public function run(PoolEntry $entry, string $sql, \Closure $call, bool $hasParameters = false): mixed
    {
        $user = $this->user();
        $user->last = $entry;
        if (Pools::mayInsert($entry->connection, $sql)) {
            $user->inserted = $entry;
        }
        $effect = Pools::sessionEffect($entry->connection, $sql, $entry->transaction !== null, $hasParameters);
        $effect === self::LASTING && $this->pin($entry);
        try {
            $result = $call($entry->connection);
        } finally {
            // A call that was cancelled in the queue has changed nothing.
            if (Pools::isVacant($entry->connection)) {
                // A dead connection may call itself open, though a call that failed on it has begun nothing.
                $mayBeOpen = isset($result) || $entry->transaction !== null || !Pools::hasHungUp($entry);
                $this->followTransaction($entry, $mayBeOpen && $entry->connection->inTransaction());
            }
        }
        if ($effect === self::SETTING && $result !== false) {
            $this->remember($entry, $sql, static fn (\PDO $pdo): mixed => $pdo->exec($sql));
        }

        return $result;
    }

    /** @param 'commit'|'rollBack' $method */
    public function endTransaction(string $method): bool
    {
        $entry = $this->choose();
        $hasEnded = false;
        try {
            return $hasEnded = $this->run($entry, '', static fn (\PDO $pdo): bool => $pdo->$method());
        } finally {
            // One that the server has dropped still calls itself open. Until now, that made each statement fail.
            if (Pools::hasHungUp($entry) && ($hasEnded || $method !== 'commit' || !$this->expectsRollBack)) {
                $this->followTransaction($entry, false);
                $hasEnded || $this->afterLostTransaction?->__invoke($method);
            }
        }
    }

    /** @param \Closure(\PDO): mixed $setting has been made on `$entry`, and is due on all others */
    public function remember(PoolEntry $entry, string $key, \Closure $setting): void
    {
        unset($this->settings[$key]);
        $entry->configured += (int) ($entry->configured === $this->serial);
        $this->settings[$key] = [++$this->serial, $setting];
        if (\count($this->settings) > self::MOST_SETTINGS) {
            $this->pin($entry);
            \array_shift($this->settings);
        }
    }

    public function pin(PoolEntry $entry): void
    {
        if (($this->pinned ??= $entry) !== $entry) {
            throw new \Error(
                'PooledPdo: this needs the connection on which another task has left session state, '
                . 'but is inside a transaction on a different one',
            );
        }
        Pools::notify();
    }

    /** Drops the connections that are in no other task's transaction. New ones start with no session state. */
    public function disconnect(): void
    {
        // @mago-expect analysis:possibly-null-property-access (null has no entry)
        if ($own = $this->transaction?->entry) {
            // Dropping it rolls it back.
            new PdoTransaction($own);
            $this->transaction->entry = null;
            $this->afterTransaction?->__invoke();
        }
        $this->entries = \array_filter($this->entries, static fn (PoolEntry $it): bool => $it->transaction !== null);
        $this->pinned = $this->user = null;
        $this->settings = \array_filter($this->settings, \is_int(...), \ARRAY_FILTER_USE_KEY);
        Pools::notify();
    }

    private function followTransaction(PoolEntry $entry, bool $isOpen): void
    {
        if ($isOpen && $entry->transaction === null) {
            $entry->transaction = \WeakReference::create($this->transaction = new PdoTransaction($entry));
            $this->afterBegin?->__invoke();
        } elseif (!$isOpen && $entry->transaction !== null) {
            if ($ended = $entry->transaction->get()) {
                $ended->entry = null;
            }
            $entry->transaction = $this->transaction = null;
            $this->afterTransaction?->__invoke();
            Pools::notify();
        }
    }

    private function keptOrVacant(?PoolEntry $preferred): PoolEntry
    {
        $isKept = $preferred !== null && $preferred->transaction === null && Pools::isKept($preferred->connection);
        if ($isKept && \in_array($preferred, $this->entries, true) && !Pools::hasHungUp($preferred)) {
            return $preferred;
        }
        $found = Pools::inTurn($this, fn (): PoolEntry|bool|null => $this->bound() ?? $this->vacant($preferred));
        if ($found instanceof PoolEntry) {
            return $found;
        }
        // Atomic code queues on one connection, so that only that one's call has to finish.
        $free = \array_filter($this->entries, static fn (PoolEntry $it): bool => $it->transaction === null);

        // @mago-expect analysis:falsable-return-statement,invalid-return-statement (neither is empty)
        return $found === null && $this->entries ? \current($free ?: $this->entries) : $this->open();
    }

    /** True if there is room for another. */
    private function vacant(?PoolEntry $preferred): PoolEntry|bool|null
    {
        $key = \array_search($preferred, $this->entries, true);
        /** @var PoolEntry $entry */
        foreach (($key === false ? [] : [$key => $preferred]) + $this->entries as $key => $entry) {
            if ($entry->transaction === null && Pools::isVacant($entry->connection)) {
                if (!Pools::hasHungUp($entry)) {
                    return $entry;
                }
                unset($this->entries[$key]);
            }
        }

        return \count($this->entries) + $this->opening < $this->size ?: null;
    }

    private function open(): PoolEntry
    {
        $this->opening++;
        try {
            $this->entries[] = $entry = new PoolEntry($this->connect, $this->persistent);
        } finally {
            $this->opening--;
            Pools::notify();
        }
        // Each connection to SQLite may be a database of its own, and other drivers block anyway.
        $driver = $entry->connection->getAttribute(\PDO::ATTR_DRIVER_NAME);
        if ($this->isSingle || !\in_array($driver, ['mysql', 'pgsql'], true)) {
            $this->pinned ??= $entry;
        }

        return $entry;
    }

    private function configure(PoolEntry $entry): void
    {
        while ($entry->configured < $this->serial) {
            $latest = $this->serial;
            foreach ($this->settings as [$serial, $setting]) {
                $serial > $entry->configured && $setting($entry->connection);
            }
            $entry->configured = $latest;
        }
    }
}
