<?php

/**
 * A Symfony application with our bundle. It keeps its cache in APP_DIRECTORY, and has Doctrine if a Site has started.
 *
 * With DOCTRINE_BUNDLE, that is the real DoctrineBundle. Otherwise it is wired by hand, under the same names.
 */

use Doctrine\Bundle\DoctrineBundle\DoctrineBundle;
use Doctrine\DBAL\Connection;
use Doctrine\DBAL\DriverManager;
use Doctrine\ORM\Configuration;
use Doctrine\ORM\EntityManager;
use Doctrine\ORM\EntityManagerInterface;
use Doctrine\ORM\EntityRepository;
use Doctrine\ORM\Mapping\Driver\AttributeDriver;
use Doctrine\ORM\Query\Filter\SQLFilter;
use Symfony\Bridge\Doctrine\ManagerRegistry;
use Symfony\Bridge\Doctrine\Messenger\DoctrineClearEntityManagerWorkerSubscriber;
use Symfony\Bridge\Doctrine\Messenger\DoctrineTransactionMiddleware;
use Symfony\Bundle\FrameworkBundle\FrameworkBundle;
use Symfony\Component\Config\Loader\LoaderInterface;
use Symfony\Component\DependencyInjection\ChildDefinition;
use Symfony\Component\DependencyInjection\Compiler\CompilerPassInterface;
use Symfony\Component\DependencyInjection\Container;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\DependencyInjection\Definition;
use Symfony\Component\DependencyInjection\Reference;
use Symfony\Component\HttpKernel\Kernel;
use Symfony\Component\Messenger\Bridge\Doctrine\Transport\DoctrineTransportFactory;

require_once __DIR__ . '/packages.php';
require_once __DIR__ . '/doctrine.php';
load('Symfony/Bundle/FrameworkBundle', 'Symfony/Bridge/Doctrine', 'Symfony/Component/Messenger');
load('Symfony/Component/Messenger/Bridge/Doctrine', 'Symfony/Component/Messenger/Bridge/Redis');
// The console needs these where ext-intl is not loaded.
load('Symfony/Polyfill/Intl/Grapheme', 'Symfony/Polyfill/Intl/Normalizer');
// FrameworkBundle asks Composer what is installed, and takes for granted what that does not know.
require_once '/usr/share/php/Composer/InstalledVersions.php';
Composer\InstalledVersions::reload(['root' => ['name' => 'shop'], 'versions' => []]);
spl_autoload_register(function (string $class): void {
    if (getenv('DOCTRINE_BUNDLE') && str_starts_with($class, $prefix = 'Doctrine\Bundle\DoctrineBundle\\')) {
        $file = strtr(substr($class, strlen($prefix)), '\\', '/') . '.php';
        array_map(fn ($path) => require $path, array_filter(
            [getenv('DOCTRINE_BUNDLE') . "/$file", getenv('DOCTRINE_BUNDLE') . "/src/$file"],
            is_file(...),
        ));
    }
});

class NotNamed extends SQLFilter
{
    public function addFilterConstraint($entity, $alias): string
    {
        return $entity->name === Customer::class ? "$alias.name <> {$this->getParameter('name')}" : '';
    }
}

if (getenv('DOCTRINE_BUNDLE')) {
    class Customers extends Doctrine\Bundle\DoctrineBundle\Repository\ServiceEntityRepository
    {
        public function __construct(ManagerRegistry $registry)
        {
            parent::__construct($registry, Customer::class);
        }
    }
} else {
    class Customers extends EntityRepository
    {
        public function __construct(ManagerRegistry $registry)
        {
            parent::__construct($registry->getManager(), $registry->getManager()->getClassMetadata(Customer::class));
        }
    }
}

class HandWiredRegistry extends ManagerRegistry
{
    public function __construct(Container $container, array $connections, array $managers)
    {
        $this->container = $container;
        parent::__construct('ORM', $connections, $managers, 'default', 'default', Doctrine\Persistence\Proxy::class);
    }

    public static function connect(array $parameters): Connection
    {
        return DriverManager::getConnection($parameters);
    }

    public static function enableFilter(EntityManagerInterface $manager): void
    {
        $manager->getFilters()->enable('not_named')->setParameter('name', 'cy');
    }
}

class ShopKernel extends Kernel implements CompilerPassInterface
{
    /** @param ?Closure $configure is given the ContainerBuilder */
    public function __construct(private ?Closure $configure = null, private bool $hasBundle = true)
    {
        parent::__construct($hasBundle ? 'with' : 'without', (bool) getenv('APP_DEBUG'));
    }

    public function registerBundles(): iterable
    {
        yield new FrameworkBundle();
        $this->hasBundle && yield new Phaenon\Symfony\PhaenonSymfonyBundle();
        getenv('SITE') && getenv('DOCTRINE_BUNDLE') && yield new DoctrineBundle();
    }

    public function getProjectDir(): string
    {
        return getenv('APP_DIRECTORY');
    }

    public function registerContainerConfiguration(LoaderInterface $loader): void
    {
        $loader->load(function (ContainerBuilder $container): void {
            $container->loadFromExtension('framework', ['secret' => 'none', 'php_errors' => ['log' => false]]);
            $container->register('logger', Psr\Log\NullLogger::class);
            if (getenv('SITE')) {
                $connection = ['driver' => 'pdo_' . Site::inherited()->driver, 'user' => 'test'];
                $connection += ['host' => Site::inherited()->host, 'dbname' => Site::inherited()->name];
                $connection += ['port' => '%env(int:DATABASE_PORT)%'];
                $container->setParameter('env(DATABASE_PORT)', (string) Site::inherited()->port);
                $container->register(Customers::class, Customers::class)->setPublic(true)
                    ->addArgument(new Reference('doctrine'));
                (getenv('DOCTRINE_BUNDLE') ? self::configure(...) : self::wire(...))($container, $connection);
            }
            $this->configure?->__invoke($container);
        });
    }

    /** The parameter `calls` has method calls to add, by service. */
    public function process(ContainerBuilder $container): void
    {
        foreach ($container->hasParameter('calls') ? $container->getParameter('calls') : [] as $id => $calls) {
            array_map(fn ($call) => $container->getDefinition($id)->addMethodCall(...$call), $calls);
        }
        if ($container->hasDefinition($id = 'doctrine.orm.default_configuration')) {
            $configuration = $container->getDefinition($id);
            is_dir($folder = "{$this->getProjectDir()}/entities") || mkdir($folder);
            $driver = new Definition(AttributeDriver::class, [[$folder]]);
            $configuration->addMethodCall('setMetadataDriverImpl', [$driver]);
            if (PHP_VERSION_ID >= 80400 && method_exists(Configuration::class, 'enableNativeLazyObjects')) {
                $configuration->addMethodCall('enableNativeLazyObjects', [true]);
            }
        }
    }

    private static function configure(ContainerBuilder $container, array $connection): void
    {
        $filter = ['class' => NotNamed::class, 'enabled' => true, 'parameters' => ['name' => 'cy']];
        $container->loadFromExtension('doctrine', [
            'dbal' => $connection + ['use_savepoints' => true],
            'orm' => ['auto_generate_proxy_classes' => true, 'filters' => ['not_named' => $filter]],
        ]);
    }

    private static function wire(ContainerBuilder $container, array $parameters): void
    {
        [$connection, $manager] = ['doctrine.dbal.default_connection', 'doctrine.orm.default_entity_manager'];
        $container->setParameter('doctrine.connections', ['default' => $connection]);
        $container->setParameter('doctrine.entity_managers', ['default' => $manager]);
        $container->setParameter('doctrine.orm.entity_manager.class', EntityManager::class);
        $container->register($connection, Connection::class)->setPublic(true)
            ->setFactory([HandWiredRegistry::class, 'connect'])->addArgument($parameters);
        $container->register('doctrine.orm.default_configuration', Configuration::class)
            ->addMethodCall('setProxyDir', ['%kernel.cache_dir%'])->addMethodCall('setProxyNamespace', ['Proxies'])
            ->addMethodCall('addFilter', ['not_named', NotNamed::class]);
        $container->register('manager', '%doctrine.orm.entity_manager.class%')->setAbstract(true)->setLazy(true);
        $container->setDefinition($manager, new ChildDefinition('manager'))->setPublic(true)
            ->setArguments([new Reference($connection), new Reference('doctrine.orm.default_configuration')])
            ->setConfigurator([HandWiredRegistry::class, 'enableFilter']);
        $container->register('doctrine', HandWiredRegistry::class)->setPublic(true)->setArguments([
            new Reference('service_container'), '%doctrine.connections%', '%doctrine.entity_managers%',
        ]);
        $registry = [new Reference('doctrine')];
        $container->register(DoctrineTransportFactory::class)->setArguments($registry)
            ->addTag('messenger.transport_factory');
        $container->register(DoctrineClearEntityManagerWorkerSubscriber::class)->setArguments($registry)
            ->addTag('kernel.event_subscriber');
        $container->register('messenger.middleware.doctrine_transaction', DoctrineTransactionMiddleware::class)
            ->setArguments($registry)->setAbstract(true);
    }
}
