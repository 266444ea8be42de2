<?php

// Declarations for IDEs and static analysis. The extension provides the code: never load this file.

namespace Phaenon\Concurrent;

use PDO;
use PDOException;

/** One PDO for all tasks, over several connections. */
final class PooledPdo extends PDO
{
    /**
     * @param array<int, mixed>|null $options
     * @param positive-int $size The most connections open at once.
     * @param (callable(PDO): mixed)|null $setUp Prepares each new connection.
     * @throws PDOException
     */
    public function __construct(
        string $dsn,
        ?string $username = null,
        ?string $password = null,
        ?array $options = null,
        int $size = 8,
        ?callable $setUp = null,
    ) {
    }
}
