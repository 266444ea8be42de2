<?php

declare(strict_types=1);

namespace Phaenon\Symfony\Doctrine;

use Doctrine\ORM\EntityManager;
use Doctrine\ORM\EntityRepository;

/** @internal The manager of one task, or of the code outside any. */
final class OwnEntityManager extends EntityManager
{
    private readonly TaskFilters $filters;

    /** @param list<self> $above those of its spawners, outermost first */
    public function __construct(
        private readonly TaskEntityManager $service,
        public readonly array $above,
        mixed ...$arguments,
    ) {
        parent::__construct(...$arguments);
        $this->filters = new TaskFilters($this);
    }

    /** @return list<object> what another manager is made of */
    public function parts(): array
    {
        return [$this->getConnection(), $this->getConfiguration(), $this->getEventManager()];
    }

    /** An empty one with the same filters, for a task below this one's. */
    public function forChild(): self
    {
        $child = new self($this->service, [...$this->above, $this], ...$this->parts());
        $child->filters->copyFrom($this->filters);
        $child->filters->separate();

        return $child;
    }

    /** A repository factory would keep every manager that it has served, with all its entities. */
    public function getRepository(mixed ...$arguments): EntityRepository
    {
        // @mago-expect analysis:invalid-return-statement (it is for the same entity)
        return $this->service->getRepository(...$arguments);
    }

    public function getFilters(): TaskFilters
    {
        return $this->filters;
    }

    public function hasFilters(): bool
    {
        return true;
    }

    public function isFiltersStateClean(): bool
    {
        return $this->filters->isClean();
    }
}
