<?php

declare(strict_types=1);

namespace Phaenon\Symfony\Doctrine;

use Doctrine\Bundle\DoctrineBundle\Registry;
use Doctrine\ORM\EntityManager;
use Phaenon\Doctrine\PooledConnection;
use Symfony\Component\DependencyInjection\ChildDefinition;
use Symfony\Component\DependencyInjection\Compiler\CompilerPassInterface;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\DependencyInjection\Definition;
use Symfony\Component\DependencyInjection\Reference;

/** @internal Rewires DoctrineBundle's services. One that has a class of the application's is left as it is. */
final class PoolingPass implements CompilerPassInterface
{
    public function process(ContainerBuilder $container): void
    {
        $withSharedManager = [];
        foreach (self::definitions($container, 'doctrine.entity_managers') as $id => $manager) {
            if (self::classOf($container, $manager) !== EntityManager::class) {
                $withSharedManager[(string) $manager->getArgument(0)] = true;
                continue;
            }
            $container->register("$id.of_tasks", TaskManagers::class)->addArgument($manager->getConfigurator());
            $manager->setClass(TaskEntityManager::class)->setConfigurator([new Reference("$id.of_tasks"), 'configure']);
        }
        foreach (self::definitions($container, 'doctrine.connections') as $id => $connection) {
            $parameters = $connection->getArgument(0) + ['wrapperClass' => PooledConnection::class];
            $connection->replaceArgument(0, $parameters + ['managerPerTask' => !isset($withSharedManager[$id])]);
        }
        $registry = $container->hasDefinition('doctrine') ? $container->getDefinition('doctrine') : null;
        if ($registry !== null && self::classOf($container, $registry) === Registry::class) {
            (new \ReflectionClass(Registry::class))->isFinal() || $registry->setClass(TaskRegistry::class);
        }
    }

    /** @return array<string, Definition> */
    private static function definitions(ContainerBuilder $container, string $parameter): array
    {
        /** @var array<string> $ids */
        $ids = $container->hasParameter($parameter) ? $container->getParameter($parameter) : [];

        return array_combine($ids, array_map($container->findDefinition(...), $ids));
    }

    private static function classOf(ContainerBuilder $container, Definition $definition): ?string
    {
        return $definition->getClass() === null && $definition instanceof ChildDefinition
            ? self::classOf($container, $container->findDefinition($definition->getParent()))
            : $container->getParameterBag()->resolveValue($definition->getClass());
    }
}
