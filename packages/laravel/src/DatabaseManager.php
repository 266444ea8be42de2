<?php

declare(strict_types=1);

namespace Phaenon\Laravel;

use Illuminate\Database\Connection;
use Illuminate\Database\DatabaseManager as BaseManager;
use Phaenon\Internal\Tasks;

/** Tasks that give one name different settings, as those of two tenants do, have different connections. */
final class DatabaseManager extends BaseManager
{
    /** @var array<string, array{mixed, Connection}> The latest of each name, with the settings that it was made from. */
    private array $offers = [];

    public function __construct(mixed $app, mixed $factory)
    {
        parent::__construct($app, $factory);
        Tasks::separate($this, ['connections']);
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
        $this->offers = array_diff_key($this->offers, array_diff_key($before, $this->connections));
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
        return $this->app['config']['database.connections.' . $this->parseConnectionName((string) $name)[0]];
    }
}
