<?php

declare(strict_types=1);

namespace Phaenon\Internal;

use Illuminate\Database\Connection;
use Illuminate\Database\DatabaseManager;

/**
 * Tasks that give one name different settings, as those of two tenants do, have different connections.
 *
 * @property array<string, array{mixed, Connection}> $offers The latest of each name, with its settings. It is not
 *     declared, since the object has no room for another slot.
 */
#[\AllowDynamicProperties]
final class LaravelDatabases extends DatabaseManager
{
    /** In place, since the facade, the models and many services hold the manager. */
    public static function takeOver(DatabaseManager $manager): void
    {
        Tasks::recast($manager, self::class);
        Tasks::separate($manager, ['connections']);
        // @mago-expect analysis:non-existent-property (it has been recast)
        $manager->offers = [];
    }

    public function connection(mixed $name = null): mixed
    {
        $before = $this->getConnections();
        $connection = parent::connection($name);
        foreach (array_diff_key($this->connections, $before) as $key => $new) {
            $this->offers[$key] = [$this->settings($key), $new];
        }

        return $connection;
    }

    public function purge(mixed $name = null): void
    {
        $before = $this->getConnections();
        parent::purge($name);
        $purged = array_diff_key($before, $this->connections);
        $this->offers = array_diff_key($this->offers, $purged);
    }

    /** `reconnect()` begins with this too. */
    public function disconnect(mixed $name = null): void
    {
        $this->getConnections();
        parent::disconnect($name);
    }

    /**
     * Takes up those that other tasks have made from this task's settings.
     *
     * @return array<string, Connection>
     */
    public function getConnections(): array
    {
        foreach (array_diff_key($this->offers, $this->connections) as $name => [$settings, $connection]) {
            if ($settings === $this->settings($name)) {
                $this->connections[$name] = $connection;
            }
        }

        return $this->connections;
    }

    private function settings(int|string $name): mixed
    {
        // @mago-expect analysis:invalid-array-access,invalid-array-index,never-return (the container is an ArrayAccess)
        return $this->app['config']['database.connections.' . $this->parseConnectionName((string) $name)[0]];
    }
}
