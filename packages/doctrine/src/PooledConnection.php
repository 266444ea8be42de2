<?php

declare(strict_types=1);

namespace Phaenon\Doctrine;

use Doctrine\DBAL\Configuration;
use Doctrine\DBAL\Connection;
use Doctrine\DBAL\Driver;
use Doctrine\DBAL\DriverManager;
use Phaenon\Internal\Tasks;

/**
 * A DBAL connection whose tasks overlap. Name it as the `wrapperClass`.
 *
 * With a driver other than pdo_mysql and pdo_pgsql, or without auto-commit, it is an ordinary connection.
 */
class PooledConnection extends Connection
{
    private const OF_TRANSACTION = ['transactionNestingLevel', 'isRollbackOnly'];

    private ?PoolingMiddleware $pooling = null;

    /** @param array<string, mixed> $params */
    public function __construct(
        #[\SensitiveParameter] array $params,
        Driver $driver,
        ?Configuration $config = null,
        mixed ...$rest,
    ) {
        if (isset($params['primary'])) {
            throw new \InvalidArgumentException(self::class . ' does not support replicas: remove it as the wrapper');
        }
        $config ??= new Configuration();
        $isKnown = in_array($params['driver'] ?? null, ['pdo_mysql', 'pdo_pgsql'], true)
            && !isset($params['driverClass']);
        if ($isKnown && $config->getAutoCommit()) {
            $own = \WeakReference::create($this);
            // DBAL counts a transaction before the pool has found a connection for it.
            $count = new \ReflectionProperty(Connection::class, 'transactionNestingLevel');
            $this->pooling = new PoolingMiddleware(
                static fn () => ($it = $own->get()) && Tasks::share($it, self::OF_TRANSACTION),
                static fn () => ($it = $own->get()) && Tasks::unshare($it),
                static fn () => $own->get()?->getTransactionNestingLevel() === 1 && $count->setValue($own->get(), 0),
            );
            // The pool goes under the other middlewares, so that they still see every statement.
            $layered = clone $config;
            $layered->setMiddlewares([$this->pooling, ...$config->getMiddlewares()]);
            $unwrapped = array_diff_key($params, ['wrapperClass' => 0]);
            $driver = DriverManager::getConnection($unwrapped, $layered)->getDriver();
        }
        parent::__construct($params, $driver, $config, ...$rest);
        if ($this->pooling !== null) {
            Tasks::separate($this, self::OF_TRANSACTION, overlaps: true);
        }
    }

    /** The transactions of other tasks go on. */
    public function close(): void
    {
        $this->pooling?->disconnect();
        parent::close();
    }

    public function setAutoCommit(mixed $autoCommit): void
    {
        if (!$autoCommit && $this->pooling !== null) {
            throw new \LogicException('A pooled connection cannot leave auto-commit: turn it off in the Configuration');
        }
        parent::setAutoCommit($autoCommit);
    }
}
