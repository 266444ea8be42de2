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
     * Runs `$work` with an empty manager that has the same connection and filters. It does not flush.
     *
     * @template R
     * @param callable(EntityManagerInterface): R $work
     * @return R
     */
    public function use(callable $work): mixed
    {
        // A loan tells the extension that no other task has the manager.
        $lend = fn (): mixed => (new Pool($this->make(...), 1))->use($work);

        return (self::$isInUse ??= new TaskLocal(false))->with(true, $lend);
    }

    private function make(): EntityManager
    {
        $configuration = clone $this->model->getConfiguration();
        $configuration->setRepositoryFactory(new OwnRepositories($this->model));
        // @mago-expect analysis:less-specific-argument (a manager can only have been given an EventManager)
        $own = new EntityManager($this->model->getConnection(), $configuration, $this->model->getEventManager());
        foreach ($this->model->getFilters()->getEnabledFilters() as $name => $filter) {
            (new Rebinder($this->model, $own))->copy($filter, $own->getFilters()->enable($name));
        }

        return $own;
    }
}
