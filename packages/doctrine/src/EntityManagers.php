<?php

declare(strict_types=1);

namespace Phaenon\Doctrine;

use Doctrine\ORM\EntityManager;
use Doctrine\ORM\EntityManagerInterface;
use Phaenon\Concurrent\Pool;

/** Makes entity managers like the application's, for tasks that load and flush at the same time. */
final class EntityManagers
{
    public function __construct(private readonly EntityManagerInterface $model)
    {
    }

    /**
     * Runs `$work` with an empty manager on the same connection. It does not flush.
     *
     * @template R
     * @param callable(EntityManagerInterface): R $work
     * @return R
     */
    public function use(callable $work): mixed
    {
        $make = fn (): EntityManager => new EntityManager(
            $this->model->getConnection(),
            $this->model->getConfiguration(),
            $this->model->getEventManager(),
        );

        // A loan tells the extension that no other task has the manager.
        return (new Pool($make, 1))->use($work);
    }
}
