<?php

declare(strict_types=1);

namespace Phaenon\Concurrent;

use Phaenon\Internal\PdoRouter;
use Phaenon\Internal\PooledStatement;

/** One PDO for all tasks, over several connections. */
final class PooledPdo extends \PDO
{
    private PdoRouter $router;

    private bool $hasOwnStatements = false;

    /**
     * @param ?array<int, mixed> $options
     * @param ?callable(\PDO): mixed $setUp
     */
    public function __construct(
        string $dsn,
        ?string $username = null,
        #[\SensitiveParameter] ?string $password = null,
        ?array $options = null,
        int $size = 8,
        ?callable $setUp = null,
    ) {
        if ($size < 1) {
            throw new \ValueError(__METHOD__ . '(): Argument #5 ($size) must be greater than 0');
        }
        $secret = new \SensitiveParameterValue($password);
        $connect = static function (array $options) use ($dsn, $username, $secret, $setUp): \PDO {
            $pdo = new \PDO($dsn, $username, $secret->getValue(), $options);
            $setUp === null || $setUp($pdo);

            return $pdo;
        };
        $this->start($connect, $options ?? [], $size);
        $this->router->any();
    }

    /**
     * @internal For the framework packages. It connects when it is first used.
     * @param \Closure(array<int, mixed>): \PDO $connect is given the options
     * @param array<int, mixed> $options
     */
    public static function over(\Closure $connect, array $options, int $size): self
    {
        $pooled = (new \ReflectionClass(self::class))->newInstanceWithoutConstructor();
        $pooled->start($connect, $options, $size);

        return $pooled;
    }

    /** @internal */
    public function router(): PdoRouter
    {
        return $this->router;
    }

    public function exec(string $statement): int|false
    {
        return $this->router->run($this->router->choose(), $statement, static fn (\PDO $pdo) => $pdo->exec($statement));
    }

    public function query(string $query, ?int $fetchMode = null, mixed ...$fetchModeArgs): \PDOStatement|false
    {
        $entry = $this->router->choose();
        $ask = static fn (\PDO $pdo) => $pdo->query($query, $fetchMode, ...$fetchModeArgs);
        $native = $this->router->run($entry, $query, $ask);
        if ($native === false || $this->hasOwnStatements) {
            return $native;
        }
        $statement = new PooledStatement($this->router, $entry, $native, []);
        $fetchMode === null || $statement->setFetchMode($fetchMode, ...$fetchModeArgs);

        return $statement;
    }

    /** @param array<int, mixed> $options */
    public function prepare(string $query, array $options = []): \PDOStatement|false
    {
        $entry = $this->router->user()->last = $this->router->choose();
        $isOwn = $this->hasOwnStatements || isset($options[self::ATTR_STATEMENT_CLASS]);
        ($isOwn || ($options[self::ATTR_CURSOR] ?? 0) === self::CURSOR_SCROLL) && $this->router->pin($entry);
        $native = $entry->connection->prepare($query, $options);

        return $native === false || $isOwn ? $native : new PooledStatement($this->router, $entry, $native, $options);
    }

    public function beginTransaction(): bool
    {
        $begin = fn (): bool
            => $this->router->run($this->router->choose(), '', static fn (\PDO $pdo): bool => $pdo->beginTransaction());

        $hasBegun = false;
        try {
            return $hasBegun = $this->router->beginsAtomically?->__invoke() ? Scope::atomic($begin) : $begin();
        } finally {
            $hasBegun || $this->router->afterFailedBegin?->__invoke();
        }
    }

    public function commit(): bool
    {
        return $this->router->endTransaction('commit');
    }

    public function rollBack(): bool
    {
        return $this->router->endTransaction('rollBack');
    }

    public function inTransaction(): bool
    {
        return $this->router->bound()?->connection->inTransaction() ?? false;
    }

    public function lastInsertId(?string $name = null): string|false
    {
        $user = $this->router->user();
        $pdo = ($user->inserted ?? $user->last)?->connection ?? $this->router->any();

        return $pdo->lastInsertId($name);
    }

    public function errorCode(): ?string
    {
        return ($this->router->user()->last?->connection ?? $this->router->any())->errorCode();
    }

    /** @return array{string, ?int, ?string} */
    public function errorInfo(): array
    {
        return ($this->router->user()->last?->connection ?? $this->router->any())->errorInfo();
    }

    public function quote(string $string, int $type = self::PARAM_STR): string|false
    {
        return $this->router->any()->quote($string, $type);
    }

    public function getAttribute(int $attribute): mixed
    {
        return $this->router->any()->getAttribute($attribute);
    }

    public function setAttribute(int $attribute, mixed $value): bool
    {
        $entry = $this->router->choose();
        $setting = static fn (\PDO $pdo): bool => $pdo->setAttribute($attribute, $value);
        if (!$setting($entry->connection)) {
            return false;
        }
        $this->router->remember($entry, (string) $attribute, $setting);
        self::pins([$attribute => $value]) && $this->router->pin($entry);
        $this->hasOwnStatements = $this->hasOwnStatements || $attribute === self::ATTR_STATEMENT_CLASS;

        return true;
    }

    /**
     * A driver's own methods, such as pgsqlGetNotify(), work on what one connection has.
     *
     * @param array<mixed> $arguments
     */
    public function __call(string $method, array $arguments): mixed
    {
        $entry = $this->router->user()->last = $this->router->choose();
        if (\is_callable([$entry->connection, $method]) && \stripos($method, 'pgsqlCopy') !== 0) {
            $this->router->pin($entry);
        }

        return $entry->connection->$method(...$arguments);
    }

    /**
     * A class of statements stays on its connection, and without auto-commit all share one transaction.
     *
     * @param array<int, mixed> $options
     */
    private static function pins(array $options): bool
    {
        return isset($options[self::ATTR_STATEMENT_CLASS]) || !($options[self::ATTR_AUTOCOMMIT] ?? true);
    }

    /** @param array<int, mixed> $options */
    private function start(\Closure $connect, array $options, int $size): void
    {
        $persistent = $options[self::ATTR_PERSISTENT] ?? false;
        $this->hasOwnStatements = isset($options[self::ATTR_STATEMENT_CLASS]);
        $this->router = new PdoRouter(
            static fn (?string $name = null): \PDO
                => $connect(($name ? [self::ATTR_PERSISTENT => $name] : []) + $options),
            $size,
            $persistent ? "pdo:$persistent" : null,
            self::pins($options),
        );
    }
}
