<?php

declare(strict_types=1);

namespace Phaenon\Symfony\Doctrine;

use Doctrine\ORM\Cache;
use Doctrine\ORM\Internal\Hydration\AbstractHydrator;
use Doctrine\ORM\Mapping\ClassMetadata;
use Doctrine\ORM\Mapping\ClassMetadataFactory;
use Doctrine\ORM\NativeQuery;
use Doctrine\ORM\Proxy\ProxyFactory;
use Doctrine\ORM\Query;
use Doctrine\ORM\Query\FilterCollection;
use Doctrine\ORM\QueryBuilder;
use Doctrine\ORM\UnitOfWork;

/** @internal The methods of an entity manager that use its own state, with signatures that fit ORM 2 and 3. */
trait ForwardsToTask
{
    abstract private function current(): OwnEntityManager;

    public function clear(mixed ...$arguments): void
    {
        $this->current()->clear(...$arguments);
    }

    public function close(mixed ...$arguments): void
    {
        $this->current()->close(...$arguments);
    }

    public function contains(mixed ...$arguments): bool
    {
        return $this->current()->contains(...$arguments);
    }

    public function createNativeQuery(mixed ...$arguments): NativeQuery
    {
        return $this->current()->createNativeQuery(...$arguments);
    }

    public function createQuery(mixed ...$arguments): Query
    {
        return $this->current()->createQuery(...$arguments);
    }

    public function createQueryBuilder(mixed ...$arguments): QueryBuilder
    {
        return $this->current()->createQueryBuilder(...$arguments);
    }

    public function detach(mixed ...$arguments): void
    {
        $this->current()->detach(...$arguments);
    }

    public function find(mixed ...$arguments): ?object
    {
        return $this->current()->find(...$arguments);
    }

    public function flush(mixed ...$arguments): void
    {
        $this->current()->flush(...$arguments);
    }

    public function getCache(mixed ...$arguments): ?Cache
    {
        return $this->current()->getCache(...$arguments);
    }

    public function getClassMetadata(mixed ...$arguments): ClassMetadata
    {
        return $this->current()->getClassMetadata(...$arguments);
    }

    public function getFilters(mixed ...$arguments): FilterCollection
    {
        return $this->current()->getFilters(...$arguments);
    }

    public function getMetadataFactory(mixed ...$arguments): ClassMetadataFactory
    {
        return $this->current()->getMetadataFactory(...$arguments);
    }

    public function getPartialReference(mixed ...$arguments): ?object
    {
        return $this->current()->getPartialReference(...$arguments);
    }

    public function getProxyFactory(mixed ...$arguments): ProxyFactory
    {
        return $this->current()->getProxyFactory(...$arguments);
    }

    public function getReference(mixed ...$arguments): ?object
    {
        return $this->current()->getReference(...$arguments);
    }

    public function getUnitOfWork(mixed ...$arguments): UnitOfWork
    {
        return $this->current()->getUnitOfWork(...$arguments);
    }

    public function hasFilters(mixed ...$arguments): bool
    {
        return $this->current()->hasFilters(...$arguments);
    }

    public function initializeObject(mixed ...$arguments): void
    {
        $this->current()->initializeObject(...$arguments);
    }

    public function isFiltersStateClean(mixed ...$arguments): bool
    {
        return $this->current()->isFiltersStateClean(...$arguments);
    }

    public function isOpen(mixed ...$arguments): bool
    {
        return $this->current()->isOpen(...$arguments);
    }

    public function lock(mixed ...$arguments): void
    {
        $this->current()->lock(...$arguments);
    }

    public function merge(mixed ...$arguments): object
    {
        return $this->current()->merge(...$arguments);
    }

    public function newHydrator(mixed ...$arguments): AbstractHydrator
    {
        return $this->current()->newHydrator(...$arguments);
    }

    public function persist(mixed ...$arguments): void
    {
        $this->current()->persist(...$arguments);
    }

    public function refresh(mixed ...$arguments): void
    {
        $this->current()->refresh(...$arguments);
    }

    public function remove(mixed ...$arguments): void
    {
        $this->current()->remove(...$arguments);
    }
}
