<?php

declare(strict_types=1);

namespace Phaenon\Doctrine;

use Doctrine\ORM\EntityManager;
use Doctrine\ORM\EntityManagerInterface;
use Phaenon\Concurrent\Pool;
use Phaenon\Concurrent\TaskLocal;

/** Makes entity managers like the application's, for tasks that load and flush at the same time. */
final class EntityManagers
{
    /** @var ?TaskLocal<bool> */
    private static ?TaskLocal $isInUse = null;

    public function __construct(private readonly EntityManagerInterface $model)
    {
    }

    /** @internal Whether the running task has a manager of its own. */
    public static function isInUse(): bool
    {
        return self::$isInUse?->get() ?? false;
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
        return (self::$isInUse ??= new TaskLocal(false))->with(true, fn (): mixed => (new Pool($make, 1))->use($work));
    }
}
