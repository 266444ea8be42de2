<?php

declare(strict_types=1);

namespace Phaenon\Symfony\Doctrine;

use Doctrine\ORM\Query\Filter\SQLFilter;
use Doctrine\ORM\Query\FilterCollection;
use Phaenon\Internal\Tasks;

/** @internal A task makes its manager on first use, and must then see these filters as they were at its spawn. */
final class TaskFilters extends FilterCollection
{
    private bool $isSeparate = false;

    public function enable(mixed $name): SQLFilter
    {
        $isNew = !$this->isEnabled($name);
        $filter = parent::enable($name);
        $isNew && $this->isSeparate && self::separateFilter($filter);

        return $filter;
    }

    /** Until this call, a change is for all tasks. */
    public function separate(): void
    {
        $this->isSeparate = true;
        Tasks::separate($this, ['enabledFilters', 'suspendedFilters', 'filterHash', 'filtersState']);
        array_map(self::separateFilter(...), $this->getEnabledFilters());
    }

    public function copyFrom(self $model): void
    {
        foreach ($model->getEnabledFilters() as $name => $filter) {
            $copy = $this->enable($name);
            foreach (self::stateOf($filter) as $property) {
                $property->isInitialized($filter) && $property->setValue($copy, $property->getValue($filter));
            }
        }
    }

    private static function separateFilter(SQLFilter $filter): void
    {
        Tasks::separate($filter, array_column(iterator_to_array(self::stateOf($filter), false), 'name'));
    }

    /** @return iterable<\ReflectionProperty> */
    private static function stateOf(SQLFilter $filter): iterable
    {
        yield new \ReflectionProperty(SQLFilter::class, 'parameters');
        for ($class = new \ReflectionObject($filter); $class->name !== SQLFilter::class;) {
            yield from array_filter(
                $class->getProperties(),
                static fn (\ReflectionProperty $it): bool => !$it->isStatic() && !$it->isReadOnly(),
            );
            /** @var \ReflectionClass<SQLFilter> $class */
            $class = $class->getParentClass();
        }
    }
}
