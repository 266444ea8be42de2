<?php

declare(strict_types=1);

namespace Phaenon\Laravel;

use Illuminate\Contracts\Container\Container;
use Illuminate\Redis\Connections\Connection;
use Illuminate\Redis\RedisManager as BaseManager;
use Illuminate\Support\Arr;
use Phaenon\Concurrent\PerTask;
use Phaenon\Internal\Tasks;

/** Spreads tasks over several phpredis connections. Code outside any task has Laravel's usual one. */
final class RedisManager extends BaseManager
{
    /** @var array<string, list<Connection>> */
    private array $spare = [];

    /** @var \WeakMap<Seat, true> */
    private \WeakMap $seats;

    /** @var array<string, Seat> */
    #[PerTask]
    private array $taken = [];

    /** @var array<string, Connection> */
    private array $forBlocking = [];

    #[PerTask]
    private bool $isBlocking = false;

    public static function fromConfiguration(Container $app): self
    {
        $config = $app->make('config')->get('database.redis', []);
        // @mago-expect analysis:less-specific-argument (it is the application)
        $manager = new self($app, Arr::pull($config, 'client', 'phpredis'), $config);
        $manager->seats = new \WeakMap();

        return $manager;
    }

    public function connection(mixed $name = null): mixed
    {
        $usual = parent::connection($name);
        if ($this->isBlocking && $usual instanceof Connection) {
            /** @var string $name */
            $name = $usual->getName();

            return $this->forBlocking[$name] ??= $this->configure($this->resolve($name), $name);
        }
        if (Tasks::id() === 0 || !$usual instanceof Connection || !$usual->client() instanceof \Redis) {
            return $usual;
        }
        /** @var string $name */
        $name = $usual->getName();
        $seat = $this->taken[$name] ?? null;
        if ($seat === null || $seat->task !== Tasks::id() || !self::works($seat->connection)) {
            $connection = $this->follow($seat?->connection ?? $usual, $name);
            $this->seats[$seat = $this->taken[$name] = new Seat(Tasks::id(), $connection)] = true;
        }

        return $seat->connection;
    }

    public function purge(mixed $name = null): void
    {
        parent::purge($name);
        $this->spare = $this->taken = $this->forBlocking = [];
    }

    /** @internal Runs code whose commands block on connections that no job uses. */
    public function blocking(\Closure $code): mixed
    {
        $this->isBlocking = true;
        try {
            return $code();
        } finally {
            $this->isBlocking = false;
        }
    }

    /** Once phpredis has failed to reconnect, the next command fails even if the server is back. */
    private static function works(Connection $connection): bool
    {
        return $connection->client()->isConnected();
    }

    /** @return list<mixed> what a connection must agree in to stand in for another */
    private static function state(Connection $connection): array
    {
        $client = $connection->client();
        $options = [\Redis::OPT_PREFIX, \Redis::OPT_SERIALIZER, \Redis::OPT_COMPRESSION];

        return [$client->getMode(), $client->getDbNum(), ...array_map($client->getOption(...), $options)];
    }

    /** The least used one, unless the spawner's is in a transaction, or has been changed by hand. */
    private function follow(Connection $spawners, string $name): Connection
    {
        $users = array_fill(0, count($this->spare[$name] ??= []), 0);
        foreach ($this->seats as $seat => $_) {
            $index = array_search($seat->connection, $this->spare[$name], true);
            $index === false || $users[$index]++;
        }
        if (!in_array(0, $users, true) && count($users) < max(1, (int) ($this->config[$name]['pool_size'] ?? 8))) {
            $chosen = $this->configure($this->resolve($name), $name);
            $this->spare[$name][] = $chosen;
        } elseif (!self::works($chosen = $this->spare[$name][(int) array_search(min($users), $users, true)])) {
            $this->spare[$name] = array_values(array_filter($this->spare[$name], fn ($it): bool => $it !== $chosen));

            return $this->follow($spawners, $name);
        }

        return !self::works($spawners) || self::state($spawners) === self::state($chosen) ? $chosen : $spawners;
    }
}
