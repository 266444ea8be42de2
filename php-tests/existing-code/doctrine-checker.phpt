--TEST--
Without the built-in list, the checker finds Doctrine's races
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Doctrine/ORM', 'Symfony/Component/Cache');
?>
--INI--
phaenon.check=1
phaenon.atomic_libraries=0
--FILE--
<?php
require __DIR__ . '/../support/doctrine.php';
$db = dbal($site = Site::start());
show('transactions', flags('Connection', 'transactionNestingLevel', fn () => fan([1, 2], function () use ($db) {
    $db->transactional(fn () => after(5));
})));

$manager = entityManager($site);
$customers = $manager->getRepository(Customer::class)->findAll();
$purchases = $customers[0]->purchases;
show('collection', flags('PersistentCollection', 'initialized', fn () => fan([1, 2], fn () => $purchases->toArray())));
show('flush', flags('UnitOfWork', 'entityUpdates', fn () => fan($customers, function ($customer) use ($manager) {
    $customer->credit++;
    $manager->flush();
})));
?>
--EXPECT--
transactions: flagged
collection: flagged
flush: flagged
