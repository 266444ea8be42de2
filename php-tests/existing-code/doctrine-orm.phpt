--TEST--
A shared EntityManager loses no change, and shows nothing half loaded
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Doctrine/ORM', 'Symfony/Component/Cache');
?>
--FILE--
<?php
require __DIR__ . '/../support/doctrine.php';
$manager = entityManager($site = Site::start());

$found = fan([1, 1, 1], fn ($id) => $manager->find(Customer::class, $id));
show('one entity per row', count(array_unique(array_map('spl_object_id', $found))));
show('lazy collection', fan([1, 2], fn () => array_column($found[0]->purchases->toArray(), 'item')));
$proxy = $manager->getReference(Customer::class, 2);
show('proxy', fan([1, 2], fn () => $proxy->name()));

$query = $manager->createQuery('SELECT c.name FROM Customer c WHERE c.id = :id');
show('one query', fan([1, 2, 3], fn ($id) => $query->setParameter('id', $id)->getSingleScalarResult()));

$customers = $manager->getRepository(Customer::class)->findAll();
$lost = [];
foreach (range(1, 12) as $round) {
    fan($customers, function (Customer $customer) use ($manager, $round) {
        usleep(($customer->id - 1) * $round * 400);
        $customer->credit = $round;
        $manager->flush();
    });
    if ($site->column('SELECT DISTINCT credit FROM users') !== [$round]) {
        $lost[] = $round;
    }
}
show('rounds with a lost update', $lost);

$manager = entityManager($site);
$buy = function (string $item) use (&$manager) {
    $manager->persist($purchase = new Purchase($item));
    $manager->flush();
    return $purchase->id;
};
$ids = fan(['x', 'y', 'z'], $buy);
show('inserts', [$ids === $site->column('SELECT id FROM orders WHERE id > 4 ORDER BY item'), $site->takeOrders()]);

$manager = entityManager($site);
$manager->getEventManager()->addEventListener('postPersist', new class {
    public function postPersist(): void
    {
        after(5);
    }
});
fan(['x', 'y', 'z'], $buy);
show('a listener that waits', $site->takeOrders());

$manager = entityManager($site);
fan(['a', 'bad', 'c'], function ($item) use ($manager, $buy) {
    $manager->beginTransaction();
    $buy($item);
    after(5, $item) === 'bad' ? $manager->rollback() : $manager->commit();
});
show('by hand', $site->takeOrders());
?>
--EXPECT--
one entity per row: 1
lazy collection: [["axe","awl"],["axe","awl"]]
proxy: ["bob","bob"]
one query: ["ann","bob","cy"]
rounds with a lost update: []
inserts: [true,["x","y","z"]]
a listener that waits: ["x","y","z"]
by hand: ["a","c"]
