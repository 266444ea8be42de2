<?php

declare(strict_types=1);

namespace Phaenon\Symfony\Doctrine;

use Doctrine\ORM\Event\PreFlushEventArgs;
use Doctrine\ORM\Events;
use Doctrine\ORM\Mapping\ClassMetadata;
use Doctrine\ORM\PersistentCollection;
use Doctrine\ORM\UnitOfWork;
use Doctrine\Persistence\Event\LifecycleEventArgs;
use Doctrine\Persistence\ObjectManager;

/** @internal Refuses what would go wrong in silence with the entities of a task's spawners. */
final class ForeignEntities
{
    public const EVENTS = [Events::prePersist, Events::preFlush];

    private static self $listener;

    public static function listener(): self
    {
        return self::$listener ??= new self();
    }

    /** The task's manager would insert it a second time. */
    public function prePersist(LifecycleEventArgs $event): void
    {
        $entity = $event->getObject();
        foreach (self::above($event->getObjectManager()) as $work) {
            if ($work->isInIdentityMap($entity) || $work->isScheduledForInsert($entity)) {
                throw new \LogicException(
                    'A task cannot persist a ' . $entity::class . " that its spawner's entity manager has: "
                    . 'pass the id, and find the entity in the task',
                );
            }
        }
    }

    /** The task's manager would not write the change. */
    public function preFlush(PreFlushEventArgs $event): void
    {
        $own = $event->getObjectManager();
        foreach (self::above($own) as $work) {
            // @mago-expect analysis:invalid-argument (it cannot infer through `array_values(...)`)
            foreach (array_merge(...array_map(array_values(...), array_values($work->getIdentityMap()))) as $entity) {
                $class = $own->getClassMetadata($entity::class);
                if (self::hasChanged($entity, $class, $work->getOriginalEntityData($entity))) {
                    throw new \LogicException(
                        "A task cannot flush the changes to a $class->name that its spawner's entity manager has: "
                        . 'pass the id and find the entity in the task, or flush before spawning',
                    );
                }
            }
        }
    }

    /** @return list<UnitOfWork> */
    private static function above(ObjectManager $manager): array
    {
        $above = $manager instanceof OwnEntityManager ? $manager->above : [];

        return array_map(static fn (OwnEntityManager $it): UnitOfWork => $it->getUnitOfWork(), $above);
    }

    /**
     * Doctrine's own comparison would change the spawner's unit of work.
     *
     * @param array<string, mixed> $original
     */
    private static function hasChanged(object $entity, ClassMetadata $class, array $original): bool
    {
        foreach (array_intersect_key($original, $class->fieldMappings + $class->associationMappings) as $name => $was) {
            $value = $class->getFieldValue($entity, $name);
            $isDirty = $value instanceof PersistentCollection && $value->isDirty();
            if ($isDirty || self::plain($value) !== self::plain($was)) {
                return true;
            }
        }

        return false;
    }

    /** A property may hold as a number or a case what was loaded as a string. */
    private static function plain(mixed $value): mixed
    {
        return match (true) {
            $value instanceof \BackedEnum => (string) $value->value,
            is_array($value) => array_map(self::plain(...), $value),
            default => is_numeric($value) && !is_string($value) ? (string) $value : $value,
        };
    }
}
