<?php

declare(strict_types=1);

namespace Phaenon\Internal;

/** A pooled connection, and what is known of it. */
final class PoolEntry
{
    /** @var array<string, true> The names of the persistent connections that entries have. */
    private static array $names = [];

    public mixed $connection = null;

    /** @var array<int, int> Kept up to date by the extension. */
    public array $sockets = [];

    public float $idleSince;

    /** For a PDO: the serial of the last setting that it has been given. */
    public int $configured = 0;

    /** @var ?\WeakReference<PdoTransaction> For a PDO. */
    public ?\WeakReference $transaction = null;

    private readonly float $opened;

    private ?string $name = null;

    /** With `$persistent`, the factory is given a name that starts so, and that no other entry has. */
    public function __construct(\Closure $factory, ?string $persistent)
    {
        if ($persistent !== null) {
            for ($slot = 1; isset(self::$names[$this->name = "phaenon:$persistent:$slot"]); $slot++) {
            }
            // @mago-expect analysis:possibly-null-array-index (the loop has set it)
            self::$names[$this->name] = true;
        }
        $name = $this->name;
        $this->connection = Pools::watch($this, $name === null ? $factory : static fn (): mixed => $factory($name));
        $this->opened = $this->idleSince = self::now();
    }

    public function __destruct()
    {
        unset(self::$names[$this->name ?? '']);
    }

    public static function now(): float
    {
        return \hrtime(true) / 1e9;
    }

    public function hasExpired(?float $maxIdle, ?float $maxLifetime): bool
    {
        return self::now() > \min($this->idleSince + ($maxIdle ?? \INF), $this->opened + ($maxLifetime ?? \INF));
    }
}
