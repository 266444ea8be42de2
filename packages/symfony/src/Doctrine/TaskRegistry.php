<?php

declare(strict_types=1);

namespace Phaenon\Symfony\Doctrine;

use Doctrine\Bundle\DoctrineBundle\Registry;
use Phaenon\Internal\Tasks;

/** @internal A task that resets a manager replaces only its own. */
final class TaskRegistry extends Registry
{
    protected function resetService(mixed $name): void
    {
        $manager = $this->container->initialized($name) ? $this->container->get($name) : null;
        if ($manager instanceof TaskEntityManager && Tasks::id() !== 0) {
            $manager->resetForTask();
        } else {
            parent::resetService($name);
        }
    }
}
