<?php

/** The bundle's Doctrine wiring, which is the same with DoctrineBundle and by hand. */

use Doctrine\ORM\EntityManager;
use Phaenon\Concurrent\Scope;

require_once __DIR__ . '/symfony.php';

function checkManagers(): void
{
    $site = Site::start();
    putenv("APP_DIRECTORY=$site->directory");
    $boot = function (bool $hasBundle = true) {
        ($kernel = new ShopKernel(hasBundle: $hasBundle))->boot();
        return $kernel->getContainer();
    };
    $names = fn ($repository) => implode(' ', array_column($repository->findBy([], ['id' => 'ASC']), 'name'));

    foreach (['without the bundle' => false, 'with it' => true] as $label => $hasBundle) {
        $services = $boot($hasBundle);
        [$manager, $customers] = [$services->get('doctrine')->getManager(), $services->get(Customers::class)];
        $manager->wrapInTransaction(fn () => $manager->persist(new Purchase('pen', $customers->find(1))));
        show($label, [
            $manager instanceof EntityManager, $customers->find(1) === $manager->find(Customer::class, 1),
            $names($customers), count($customers->find(1)->purchases), $site->takeOrders(),
        ]);
    }

    $services = $boot();
    $built = fan([1, 2], fn () => $names($services->get(Customers::class)));
    show('the filters of a manager that a task builds', [...$built, $names($services->get(Customers::class))]);
    [$manager, $customers] = [$services->get('doctrine')->getManager(), $services->get(Customers::class)];
    $connection = $manager->getConnection();

    $outside = $customers->find(1);
    show('repositories overlap', $site->overlap(function () use ($customers, $manager, $outside) {
        $own = $customers->findOneBy(['name' => 'ann']);
        return $own !== $outside && $own === $manager->find(Customer::class, 1) && !$manager->contains($outside);
    }));
    show('queries', $site->overlap(fn ($index) => $customers->createQueryBuilder('c')->where("c.id > $index")
        ->select('COUNT(c)')->getQuery()->getSingleScalarResult() + 0));
    show('flushes', $site->overlap(function ($index) use ($manager) {
        $manager->persist(new Purchase("item $index"));
        $index === 1 && $manager->persist(new Purchase(str_repeat('too long ', 9)));
        thrown($manager->flush(...));
        return $manager->isOpen();
    }));
    show('committed', [$site->takeOrders(), $manager->isOpen(), $manager->contains($outside)]);

    show('filters as at the spawn', Scope::run(function () use ($manager, $customers, $names) {
        foreach (['ann', 'bob', null, 'cy'] as $name) {
            $filters = $manager->getFilters();
            $name ? $filters->enable('not_named')->setParameter('name', $name) : $filters->disable('not_named');
            $tasks[] = Scope::spawn(fn () => $names($customers));
        }
        return Scope::all($tasks);
    }));
    show("a task's filters", [...fan(['ann', 'bob'], function ($name) use ($manager, $customers, $names) {
        $manager->getFilters()->getFilter('not_named')->setParameter('name', $name);
        return fan([1], fn () => $names($customers))[0];
    }), $names($customers)]);

    $purchase = $manager->find(Purchase::class, 3);
    $loaded = race(fn () => $purchase->user->name(), fn () => count($outside->purchases->toArray()));
    show("the spawner's lazy relations", [...$loaded, $manager->contains($outside->purchases[0])]);
    show('of an entity that a task returns', count(race(fn () => $customers->find(1))[0]->purchases->toArray()));
    show('flushing unchanged entities', race(fn () => $manager->flush()));
    show("persisting the spawner's", strtok(race(fn () => $manager->persist($purchase))[0], "'"));
    show("changing the spawner's", strtok(race(function () use ($outside, $manager) {
        $outside->credit++;
        $manager->flush();
    })[0], "'"));
    $manager->clear();

    $connection->beginTransaction();
    fan(['a', 'b'], fn ($item) => [$manager->persist(new Purchase($item)), $manager->flush()]);
    $count = $connection->fetchOne('SELECT COUNT(*) FROM orders');
    $connection->rollBack();
    show("in the spawner's transaction", [$count, $site->takeOrders()]);

    $used = race(fn () => [$customers->find(1), WeakReference::create($manager->getUnitOfWork())][1])[0];
    gc_collect_cycles();
    show('freed', $used->get() === null);

    if (getenv('DOCTRINE_BUNDLE')) {
        $outside = $customers->find(1);
        show('reset in a task', [...race(function () use ($manager, $services, $customers) {
            $manager->close();
            $services->get('doctrine')->resetManager();
            return [$manager->isOpen(), $customers->find(2)->name];
        }), $manager->contains($outside)]);
    }
}
