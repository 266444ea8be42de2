<?php

declare(strict_types=1);

namespace Phaenon\Symfony\Doctrine;

use Doctrine\ORM\EntityManager;

/**
 * @internal The service, which forwards to the running task's manager. So does whatever holds it, as a repository does.
 *
 * Even the code outside any task has a manager apart from it: the lazy relations of an entity must load into the
 * manager that has the entity, whichever task uses them.
 */
class TaskEntityManager extends EntityManager
{
    use ForwardsToTask;

    private OwnEntityManager $outside;
    private ?TaskManagers $tasks = null;

    public function __construct(mixed ...$arguments)
    {
        $this->outside = new OwnEntityManager($this, [], ...$arguments);
        parent::__construct(...$this->outside->parts());
    }

    public function delegateTo(TaskManagers $tasks): void
    {
        $this->outside->getFilters()->separate();
        $this->tasks = $tasks;
    }

    public function resetForTask(): void
    {
        $this->tasks?->renewOwn($this->outside);
    }

    private function current(): OwnEntityManager
    {
        return $this->tasks?->own($this->outside) ?? $this->outside;
    }
}
