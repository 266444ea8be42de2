<?php

declare(strict_types=1);

namespace Phaenon\Symfony\Doctrine;

use Phaenon\Concurrent\PerTask;
use Phaenon\Internal\Tasks;

/** @internal The tasks' managers behind one service. It outlives a reset of that service. */
final class TaskManagers
{
    /** That of the running task, or else of the nearest of its spawners that had one. */
    #[PerTask]
    private ?OwnEntityManager $manager = null;

    #[PerTask]
    private int $owner = 0;

    /** @param ?callable(TaskEntityManager): mixed $configurator the one that the service had */
    public function __construct(private readonly mixed $configurator)
    {
    }

    /** In this order, its filters are enabled for all tasks even if one of them builds the service. */
    public function configure(TaskEntityManager $service): void
    {
        $this->configurator === null || ($this->configurator)($service);
        $service->delegateTo($this);
        $service->getEventManager()->addEventListener(ForeignEntities::EVENTS, ForeignEntities::listener());
    }

    public function own(OwnEntityManager $outside): OwnEntityManager
    {
        if ($this->owner !== Tasks::id()) {
            Tasks::own($this->manager = ($this->manager ?? $outside)->forChild());
            $this->owner = Tasks::id();
        }

        return $this->manager ?? $outside;
    }

    public function renewOwn(OwnEntityManager $outside): void
    {
        $old = $this->own($outside);
        Tasks::own($this->manager = $old->above[count($old->above) - 1]->forChild(), $old);
    }
}
