--TEST--
A task's entity manager has the application's filters and repositories of its own, and is freed
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Doctrine/ORM', 'Symfony/Component/Cache');
?>
--FILE--
<?php
use Doctrine\ORM\EntityManager;
use Doctrine\ORM\EntityRepository;
use Doctrine\ORM\Query\Filter\SQLFilter;
use Doctrine\ORM\Repository\DefaultRepositoryFactory;
use Doctrine\ORM\Repository\RepositoryFactory;
use Phaenon\Doctrine\EntityManagers;

require __DIR__ . '/../support/packages.php';
require __DIR__ . '/../support/doctrine.php';
$managers = new EntityManagers($shared = entityManager($site = Site::start()));
$names = fn ($manager) => array_column($manager->getRepository(Customer::class)->findBy([], ['id' => 'ASC']), 'name');

$shared->getConfiguration()->setRepositoryFactory(new DefaultRepositoryFactory());
$used = $managers->use(fn ($own) => [$names($own), WeakReference::create($own)][1]);
gc_collect_cycles();
show('freed', $used->get() === null);

class Tenant extends SQLFilter
{
    public string $operator = '=';

    public function addFilterConstraint($entity, $alias): string
    {
        return "$alias.name $this->operator {$this->getParameter('name')}";
    }
}

$shared->getConfiguration()->addFilter('tenant', Tenant::class);
$shared->getFilters()->enable('tenant')->setParameter('name', 'bob')->operator = '<>';
show('filters', $site->overlap(fn ($index) => $managers->use(function ($own) use ($index, $names) {
    $index === 1 && $own->getFilters()->getFilter('tenant')->setParameter('name', 'ann');
    $index === 2 && $own->getFilters()->disable('tenant');
    return implode(' ', $names($own));
})));
show("the application's", $names($shared));

class Customers extends EntityRepository
{
    private array $found = [];

    public function __construct($manager, private readonly EntityRepository $purchases, protected int $bonus)
    {
        parent::__construct($manager, $manager->getClassMetadata(Customer::class));
    }

    public function reward(int $id): void
    {
        $this->found[$id] ??= $this->find($id);
        $this->found[$id]->credit += $this->bonus;
        $this->purchases->findOneBy(['user' => $id], ['id' => 'DESC'])->item = 'gift';
    }
}

// As in Symfony, one service answers for every manager.
$configuration = entityManager($site)->getConfiguration();
$configuration->setRepositoryFactory($factory = new class () implements RepositoryFactory {
    public Customers $service;

    public function getRepository($entityManager, $entityName): EntityRepository
    {
        return $this->service;
    }
});
$managers = new EntityManagers($shared = new EntityManager(dbal($site), $configuration));
$purchases = new EntityRepository($shared, $shared->getClassMetadata(Purchase::class));
$factory->service = new Customers($shared, $purchases, 5);
$factory->service->reward(1);
show('services', $site->overlap(fn ($index) => $managers->use(function ($own) use ($index) {
    $own->getRepository(Customer::class)->reward($index + 1);
    $own->flush();
    return $own->getRepository(Customer::class) === $own->getRepository(Customer::class);
})));
show('flushed', [$site->column('SELECT credit FROM users'), $site->column('SELECT item FROM orders ORDER BY id')]);
show('in the shared manager', $shared->getUnitOfWork()->size());
?>
--EXPECT--
freed: true
filters: ["ann cy","bob cy","ann bob cy"]
the application's: ["ann","cy"]
services: [true,true,true]
flushed: [[5,5,5],["axe","gift","gift","gift"]]
in the shared manager: 2
