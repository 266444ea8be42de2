<?php

use Doctrine\ORM\Events;
use Phaenon\Concurrent\Pool;

require_once __DIR__ . '/../table.php';

$case = fn (Closure $body, bool $package = false) => function () use ($body, $package): bool {
    require_once __DIR__ . '/../packages.php';
    require_once __DIR__ . '/../doctrine.php';
    putenv('PACKAGES=' . (int) $package);
    putenv('SITE=' . serialize($site = $GLOBALS['doctrineSite'] ??= Site::start()));
    return $body($site);
};
/** Waits while the manager is loading an entity. */
$loading = function (object $manager, Closure $wait, string $name): void {
    $manager->getEventManager()->addEventListener(Events::postLoad, new class ($wait, $name) {
        public function __construct(private Closure $wait, private string $name)
        {
        }

        public function postLoad($event): void
        {
            $event->getObject()->name[0] === $this->name && ($this->wait)();
        }
    });
    $manager->find(Customer::class, $name === 'a' ? 1 : 2);
};

return [
    'library' => 'Doctrine DBAL and ORM',
    'Overlaps' => [
        'a connection or manager that the task made or got from a `Pool`' => $case(function ($site) use ($loading) {
            $managers = new Pool(fn () => entityManager($site), 2);
            return overlapping(fn ($wait) => dbal($site)->transactional(fn () => $wait()))
                && overlapping(fn ($wait, $name) => $managers->use(fn ($own) => $loading($own, $wait, $name)));
        }),
        'with the [package](pooling.md#doctrine), a shared connection' => $case(function ($site) {
            $db = dbal($site);
            return $site->overlap(fn ($index) => (int) $db->fetchOne("SELECT $index")) === [0, 1, 2];
        }, package: true),
    ],
    "Each task's own" => [
        'with the [bundle](symfony.md#doctrine), the manager behind the injected one' => $case(function ($site) {
            require_once __DIR__ . '/../symfony.php';
            $outer = getenv('APP_DIRECTORY');
            putenv("APP_DIRECTORY=$site->directory");
            ($kernel = new ShopKernel())->boot();
            putenv("APP_DIRECTORY=$outer");
            $customers = $kernel->getContainer()->get(Customers::class);
            $found = $site->overlap(fn () => $customers->find(1));
            return is_array($found) && count(array_unique(array_map(spl_object_id(...), $found))) === 3;
        }),
    ],
    'Takes turns' => [
        'a shared connection and its transactions' => $case(function ($site) {
            $db = dbal($site);
            return !overlapping(fn ($wait) => $db->transactional(fn () => $wait()));
        }),
        'a shared `EntityManager`' => $case(function ($site) use ($loading) {
            $manager = entityManager($site);
            return !overlapping(fn ($wait, $name) => $loading($manager, $wait, $name))
                && !overlapping(fn ($wait) => $manager->wrapInTransaction(fn () => $wait()));
        }, package: true),
    ],
];
