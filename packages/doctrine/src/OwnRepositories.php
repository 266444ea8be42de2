<?php

declare(strict_types=1);

namespace Phaenon\Doctrine;

use Doctrine\ORM\EntityManagerInterface;
use Doctrine\ORM\EntityRepository;
use Doctrine\ORM\Repository\RepositoryFactory;

/** @internal The repositories of one task's manager. */
final class OwnRepositories implements RepositoryFactory
{
    private readonly RepositoryFactory $factory;
    private ?Rebinder $rebinder = null;

    public function __construct(private readonly EntityManagerInterface $model)
    {
        // A factory keeps every manager that it has served, with all its entities.
        $this->factory = clone $model->getConfiguration()->getRepositoryFactory();
    }

    public function getRepository(EntityManagerInterface $entityManager, mixed $entityName): EntityRepository
    {
        $repository = $this->factory->getRepository($entityManager, $entityName);

        // @mago-expect analysis:invalid-return-statement (the copy is for the same entity)
        // Symfony's factory gives every manager the same service, which loads into the application's.
        return $repository === $this->model->getRepository($entityName)
            ? ($this->rebinder ??= new Rebinder($this->model, $entityManager))->repository($repository)
            : $repository;
    }
}
