<?php

declare(strict_types=1);

namespace Phaenon\Doctrine;

use Doctrine\DBAL\Driver;
use Doctrine\DBAL\Driver\Middleware;
use Doctrine\DBAL\Driver\Middleware\AbstractDriverMiddleware;
use Doctrine\DBAL\Driver\PDO\Connection;
use Doctrine\ORM\UnitOfWork;
use Phaenon\Concurrent\PooledPdo;

/** @internal Has a PDO driver connect to one PooledPdo, however often it is asked to. */
final class PoolingMiddleware implements Middleware
{
    /** For a connection that has no `pool_size`. A worker raises it. */
    public static int $defaultSize = 8;

    private ?PooledPdo $pooled = null;

    public function __construct(
        private readonly \Closure $afterBegin,
        private readonly \Closure $afterTransaction,
        private readonly \Closure $afterFailedBegin,
    ) {
    }

    public function wrap(Driver $driver): Driver
    {
        return new class ($driver, $this) extends AbstractDriverMiddleware {
            public function __construct(private readonly Driver $driver, private readonly PoolingMiddleware $pooling)
            {
                parent::__construct($driver);
            }

            /** @param array<string, mixed> $params */
            public function connect(#[\SensitiveParameter] array $params): Connection
            {
                return new Connection($this->pooling->pool($this->driver, $params));
            }
        };
    }

    /** @param array<string, mixed> $params */
    public function pool(Driver $driver, #[\SensitiveParameter] array $params): PooledPdo
    {
        if ($this->pooled === null) {
            $options = $params['driverOptions'] ?? [];
            $size = max(1, (int) ($options['pool_size'] ?? self::$defaultSize));
            /** @var array<int, mixed> $options */
            $options = array_diff_key($options, ['pool_size' => 0])
                + [\PDO::ATTR_PERSISTENT => $params['persistent'] ?? false];
            $connect = static function (array $options) use ($driver, $params): \PDO {
                $own = ['driverOptions' => $options, 'persistent' => false];

                /** @var \PDO */
                return $driver->connect($own + $params)->getNativeConnection();
            };
            $this->pooled = PooledPdo::over($connect, $options, $size);
            $this->pooled->router()->afterBegin = $this->afterBegin;
            $this->pooled->router()->afterTransaction = $this->afterTransaction;
            $this->pooled->router()->afterFailedBegin = $this->afterFailedBegin;
            // Versions without this method go on counting a transaction whose commit has failed.
            $this->pooled->router()->expectsRollBack
                = !method_exists(\Doctrine\DBAL\Connection::class, 'updateTransactionStateAfterCommit');
            // A shared entity manager would show one task's uncommitted entities to the others.
            $this->pooled->router()->beginsAtomically = $params['managerPerTask'] ?? false ? null : static fn (): bool
                => class_exists(UnitOfWork::class, false) && !EntityManagers::isInUse();
        }

        return $this->pooled;
    }

    public function disconnect(): void
    {
        $this->pooled?->router()->disconnect();
    }
}
