<?php

declare(strict_types=1);

namespace Phaenon\Laravel;

use Illuminate\Database\Connection;
use Illuminate\Database\Connectors\ConnectionFactory as BaseFactory;
use Phaenon\Concurrent\PooledPdo;
use Phaenon\Internal\Tasks;

/** Makes Laravel's own connections, each over a PooledPdo, and with a transaction count for each task. */
final class ConnectionFactory extends BaseFactory
{
    private const DRIVERS = ['mariadb', 'mysql', 'pgsql'];

    /** @var \WeakMap<Connection, true> */
    private \WeakMap $made;

    /** @param array<string, mixed> $config */
    public function make(array $config, mixed $name = null): Connection
    {
        $connection = parent::make($config, $name);
        // A subclass may keep state of its own across a query.
        if ($this->pools($config) && str_starts_with($connection::class, 'Illuminate\\')) {
            $own = ['transactions', 'pdo', 'lastInsertId', 'latestPdoTypeRetrieved'];
            Tasks::separate($connection, $own, overlaps: true);
            $this->made ??= new \WeakMap();
            $this->made[$connection] = true;
        }

        return $connection;
    }

    /** @param array<string, mixed> $config */
    protected function createPdoResolver(array $config): \Closure
    {
        if (!$this->pools($config)) {
            return parent::createPdoResolver($config);
        }
        $connect = fn (array $options): \PDO => parent::createPdoResolver(['options' => $options] + $config)();
        $pooled = null;

        return function () use ($connect, $config, &$pooled): PooledPdo {
            $pooled ??= $this->pool($connect, $config);
            $pooled->router()->any();

            return $pooled;
        };
    }

    /** @param array<string, mixed> $config */
    private function pools(array $config): bool
    {
        // Without its own manager, one task's commit would run the callbacks of another's transaction.
        return in_array($config['driver'] ?? null, self::DRIVERS, true)
            && $this->container->make('db.transactions') instanceof TransactionsManager;
    }

    /** @param array<string, mixed> $config */
    private function pool(\Closure $connect, array $config): PooledPdo
    {
        $pooled = PooledPdo::over($connect, $config['options'] ?? [], max(1, (int) ($config['pool_size'] ?? 8)));
        $router = \WeakReference::create($pooled->router());
        // Reconnecting moves a pool to another connection object than the one that it was made for.
        $forConnections = fn (\Closure $act): \Closure => function (string ...$details) use ($router, $act): void {
            foreach ($this->made ?? [] as $connection => $_) {
                $pdo = $connection->getRawPdo();
                if ($pdo instanceof PooledPdo && $pdo->router() === $router->get()) {
                    $act($connection, ...$details);
                }
            }
        };
        $pooled->router()->afterBegin = $forConnections(fn (Connection $it) => Tasks::share($it, ['transactions']));
        $pooled->router()->afterTransaction = $forConnections(Tasks::unshare(...));
        $pooled->router()->afterLostTransaction = $forConnections($this->forgetTransaction(...));

        return $pooled;
    }

    /** The pool has working connections, on which a count above 0 would let writes through with no transaction. */
    private function forgetTransaction(Connection $connection, string $method): void
    {
        (new \ReflectionProperty(Connection::class, 'transactions'))->setValue($connection, 0);
        $manager = $this->container->make('db.transactions');
        // A commit that failed so may have taken effect, and then no callback of a rollback must run.
        $method === 'commit' ? $manager->forget($connection->getName()) : $manager->rollback($connection->getName(), 0);
    }
}
