<?php

declare(strict_types=1);

namespace Phaenon\Internal;

/**
 * A statement of a PooledPdo. It may be executed inside a transaction on another connection than the one that
 * prepared it, so it is prepared again where it is needed. Each task that executes it has rows of its own.
 */
final class PooledStatement extends \PDOStatement
{
    /** @var \WeakMap<PdoUser, array{PoolEntry, \PDOStatement}> */
    private \WeakMap $prepared;

    /** For a task that has executed none. */
    private \PDOStatement $latest;

    /** @var array<string, \Closure(\PDOStatement): mixed> */
    private array $settings = [];

    /** @var array<int|string, \Closure(\PDOStatement): mixed> */
    private array $parameters = [];

    /** @param array<int, mixed> $options */
    public function __construct(
        private PdoRouter $router,
        PoolEntry $entry,
        \PDOStatement $native,
        private array $options,
    ) {
        $this->queryString = $native->queryString;
        $this->prepared = new \WeakMap();
        $this->prepared[$router->user()] = [$entry, $this->latest = $native];
    }

    /** @param ?array<mixed> $params */
    public function execute(?array $params = null): bool
    {
        if ($params !== null) {
            // As natively, these replace all that was bound.
            $this->parameters = [];
            foreach ($params as $key => $value) {
                $key = \is_int($key) ? $key + 1 : $key;
                $this->parameters[self::key($key)] = static fn (\PDOStatement $it): bool
                    => $it->bindValue($key, $value);
            }
        }
        [$user, $parameters] = [$this->router->user(), $this->parameters];
        [$earlier, $native] = $this->prepared[$user] ?? [null, null];
        $entry = $user->last = $this->router->choose($earlier);
        if ($entry !== $earlier) {
            if (!$native = $entry->connection->prepare($this->queryString, $this->options)) {
                return false;
            }
            // @mago-expect analysis:invalid-array-access-assignment-value (the connection is a PDO)
            $this->prepared[$user] = [$entry, $native];
            \array_map(static fn (\Closure $setting): mixed => $setting($native), $this->settings);
        }
        foreach ($params === null ? $parameters : [] as $bind) {
            $bind($native);
        }
        $this->latest = $native;
        $execute = static fn (): bool => $native->execute($params);

        return $this->router->run($entry, $this->queryString, $execute, (bool) $parameters);
    }

    public function bindValue(int|string $param, mixed $value, int $type = \PDO::PARAM_STR): bool
    {
        return $this->bind($param, static fn (\PDOStatement $it): bool => $it->bindValue($param, $value, $type));
    }

    public function bindParam(
        int|string $param,
        mixed &$var,
        int $type = \PDO::PARAM_STR,
        int $maxLength = 0,
        mixed $driverOptions = null,
    ): bool {
        $bind = static function (\PDOStatement $it) use ($param, &$var, $type, $maxLength, $driverOptions): bool {
            return $it->bindParam($param, $var, $type, $maxLength, $driverOptions);
        };

        return $this->bind($param, $bind);
    }

    public function bindColumn(
        int|string $column,
        mixed &$var,
        int $type = \PDO::PARAM_STR,
        int $maxLength = 0,
        mixed $driverOptions = null,
    ): bool {
        $bind = static function (\PDOStatement $it) use ($column, &$var, $type, $maxLength, $driverOptions): bool {
            return $it->bindColumn($column, $var, $type, $maxLength, $driverOptions);
        };

        return $this->set("column $column", $bind);
    }

    #[\ReturnTypeWillChange]
    public function setFetchMode(int $mode, mixed ...$args): bool
    {
        return $this->set('mode', static fn (\PDOStatement $it): bool => $it->setFetchMode($mode, ...$args));
    }

    public function setAttribute(int $attribute, mixed $value): bool
    {
        $set = static fn (\PDOStatement $it): bool => $it->setAttribute($attribute, $value);

        return $this->set("attribute $attribute", $set);
    }

    public function getAttribute(int $name): mixed
    {
        return $this->native()->getAttribute($name);
    }

    public function fetch(
        int $mode = \PDO::FETCH_DEFAULT,
        int $cursorOrientation = \PDO::FETCH_ORI_NEXT,
        int $cursorOffset = 0,
    ): mixed {
        return $this->native()->fetch($mode, $cursorOrientation, $cursorOffset);
    }

    /** @return array<mixed> */
    public function fetchAll(int $mode = \PDO::FETCH_DEFAULT, mixed ...$args): array
    {
        return $this->native()->fetchAll($mode, ...$args);
    }

    public function fetchColumn(int $column = 0): mixed
    {
        return $this->native()->fetchColumn($column);
    }

    /** @param array<mixed> $constructorArgs */
    public function fetchObject(?string $class = 'stdClass', array $constructorArgs = []): object|false
    {
        // @mago-expect analysis:invalid-return-statement (Mago's stub of PDO allows null)
        return $this->native()->fetchObject($class, $constructorArgs);
    }

    public function getIterator(): \Iterator
    {
        return $this->native()->getIterator();
    }

    public function rowCount(): int
    {
        return $this->native()->rowCount();
    }

    public function columnCount(): int
    {
        return $this->native()->columnCount();
    }

    /** @return array<string, mixed>|false */
    public function getColumnMeta(int $column): array|false
    {
        return $this->native()->getColumnMeta($column);
    }

    public function nextRowset(): bool
    {
        return $this->native()->nextRowset();
    }

    public function closeCursor(): bool
    {
        return $this->native()->closeCursor();
    }

    public function errorCode(): ?string
    {
        return $this->native()->errorCode();
    }

    /** @return array{string, ?int, ?string} */
    public function errorInfo(): array
    {
        return $this->native()->errorInfo();
    }

    public function debugDumpParams(): ?bool
    {
        return $this->native()->debugDumpParams();
    }

    private static function key(int|string $param): int|string
    {
        return \is_int($param) ? $param : \ltrim($param, ':');
    }

    private function native(): \PDOStatement
    {
        return $this->prepared[$this->router->user()][1] ?? $this->latest;
    }

    /** It is also made at once where that needs no wait, so that an error comes as early as natively. */
    private function bind(int|string $param, \Closure $bind): bool
    {
        $this->parameters[self::key($param)] = $bind;
        $own = $this->prepared[$this->router->user()][1] ?? null;

        return $own === null || !Pools::isVacant($own) || $bind($own);
    }

    private function set(string $key, \Closure $setting): bool
    {
        $this->settings[$key] = $setting;

        return $setting($this->native());
    }
}
