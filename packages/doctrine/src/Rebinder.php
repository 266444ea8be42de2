<?php

declare(strict_types=1);

namespace Phaenon\Doctrine;

use Doctrine\ORM\EntityManagerInterface;
use Doctrine\ORM\EntityRepository;

/** @internal Copies the state of objects that were made for the application's manager, to serve a task's own. */
final class Rebinder
{
    /** @var \WeakMap<object, object> */
    private \WeakMap $repositories;

    public function __construct(
        private readonly EntityManagerInterface $model,
        private readonly EntityManagerInterface $own,
    ) {
        $this->repositories = new \WeakMap();
    }

    public function repository(EntityRepository $service): EntityRepository
    {
        if (!isset($this->repositories[$service])) {
            // Symfony's repositories look their manager up on first use.
            $service->getClassName();
            $this->repositories[$service] = (new \ReflectionObject($service))->newInstanceWithoutConstructor();
            $this->copy($service, $this->repositories[$service]);
        }

        /** @var EntityRepository */
        return $this->repositories[$service];
    }

    /** Entities that the original has cached are left out, since the task's manager would not flush them. */
    public function copy(object $original, object $copy): void
    {
        foreach (get_mangled_object_vars($original) as $key => $value) {
            $property = self::property($original, (string) $key);
            if (!$this->holdsEntities($value) && !($property->isReadOnly() && $property->isInitialized($copy))) {
                $property->setValue($copy, $this->rebind($value));
            }
        }
    }

    /** The key of a private property is "\0class\0name", and that of a protected one "\0*\0name". */
    private static function property(object $object, string $key): \ReflectionProperty
    {
        [, $class, $name] = preg_match('/^\0(.+)\0(.+)$/s', $key, $parts) ? $parts : [$key, '*', $key];

        return new \ReflectionProperty($class === '*' ? $object : $class, $name);
    }

    private function rebind(mixed $value): mixed
    {
        return match (true) {
            $value instanceof EntityRepository => $this->repository($value),
            $value instanceof EntityManagerInterface && $value->getUnitOfWork() === $this->model->getUnitOfWork()
                => $this->own,
            default => $value,
        };
    }

    private function holdsEntities(mixed $value): bool
    {
        return is_array($value)
            ? array_filter($value, $this->holdsEntities(...)) !== []
            : is_object($value) && $this->model->contains($value);
    }
}
