<?php

declare(strict_types=1);

namespace Phaenon\Internal;

use Illuminate\Database\Connection;
use Illuminate\Database\DatabaseManager;

/**
 * Tasks that give one name different settings, as those of two tenants do, have different connections.
 *
 * @property array<string, Connection> $offers The latest of each name. It is not declared, since the object has no room
 *     for another slot.
 */
#[\AllowDynamicProperties]
final class LaravelDatabases extends DatabaseManager
{
    /** @var \WeakMap<Connection, array{mixed, int}> The settings that each was made from, and the task that made it. */
    private static \WeakMap $origins;

    /** In place, since the facade, the models and many services hold the manager. */
    public static function takeOver(DatabaseManager $manager): void
    {
        Tasks::recast($manager, self::class);
        Tasks::separate($manager, ['connections']);
        self::$origins ??= new \WeakMap();
        if ($manager instanceof self) {
            $manager->offers = [];
            $manager->offer($manager->connections);
        }
    }

    public function connection(mixed $name = null): mixed
    {
        $before = $this->getConnections();
        $connection = parent::connection($name);
        $this->offer(array_diff_key($this->connections, $before));

        return $connection;
    }

    /** A task only lets go of a connection that it has not made. Others may be in the middle of a session there. */
    public function purge(mixed $name = null): void
    {
        $key = $this->keyOf($name);
        $connection = $this->getConnections()[$key] ?? null;
        $isOwn = $connection === null || \in_array(Tasks::id(), [0, self::$origins[$connection][1] ?? 0], true);
        $isOwn && parent::disconnect($key);
        unset($this->connections[$key], $this->offers[$key]);
    }

    /** `reconnect()` begins with this too, and must not move a connection that others have to this task's tenant. */
    public function disconnect(mixed $name = null): void
    {
        $key = $this->keyOf($name);
        $connection = $this->getConnections()[$key] ?? null;
        if ($connection !== null && !$this->fits($key, $connection)) {
            if (Tasks::id() !== 0) {
                unset($this->connections[$key]);

                return;
            }
            $this->offer([$key => $connection]);
        }
        parent::disconnect($key);
    }

    /**
     * Takes up those that other tasks have made from this task's settings.
     *
     * @return array<string, Connection>
     */
    public function getConnections(): array
    {
        foreach (array_diff_key($this->offers, $this->connections) as $name => $connection) {
            if ($this->fits($name, $connection)) {
                $this->connections[$name] = $connection;
            }
        }

        return $this->connections;
    }

    /** @param array<string, Connection> $connections */
    private function offer(array $connections): void
    {
        foreach ($connections as $name => $connection) {
            $this->offers[$name] = $connection;
            self::$origins[$connection] = [$this->settings($name), Tasks::id()];
        }
    }

    private function fits(int|string $name, Connection $connection): bool
    {
        return (self::$origins[$connection][0] ?? null) === $this->settings($name);
    }

    private function keyOf(mixed $name): string
    {
        $name = $name instanceof \BackedEnum ? $name->value : ($name instanceof \UnitEnum ? $name->name : $name);

        return (string) ($name ?: $this->getDefaultConnection());
    }

    private function settings(int|string $name): mixed
    {
        // @mago-expect analysis:invalid-array-access,invalid-array-index,never-return (the container is an ArrayAccess)
        return $this->app['config']['database.connections.' . $this->parseConnectionName((string) $name)[0]];
    }
}
