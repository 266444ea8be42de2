--TEST--
Doctrine overlaps on connections and managers that tasks do not share
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
needsOwnership();
Site::needs('Doctrine/ORM', 'Symfony/Component/Cache');
?>
--FILE--
<?php
use Phaenon\Concurrent\Pool;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/doctrine.php';
$site = Site::start();
$origin = Server::http();

$inClosure = fn ($db, $url) => $db->transactional(fn () => $db->fetchOne('SELECT 1') . file_get_contents($url));
$byHand = function ($db, $url) {
    $db->beginTransaction();
    $text = file_get_contents($url);
    $db->commit();
    return $text;
};
$connections = new Pool(fn () => dbal($site), 3);
show('pooled', meeting($origin, fn ($url) => $connections->use(fn ($db) => $inClosure($db, $url))));
show('pooled, by hand', meeting($origin, fn ($url) => $connections->use(fn ($db) => $byHand($db, $url))));
show('its own', meeting($origin, fn ($url) => $inClosure(dbal($site), $url)));
show('its own, by hand', meeting($origin, fn ($url) => $byHand(dbal($site), $url)));

$managers = new Pool(fn () => entityManager($site), 3);
show('pooled managers', meeting($origin, fn ($url) => $managers->use(fn ($manager) => $manager->wrapInTransaction(
    fn () => $manager->find(Customer::class, 1)->purchases->count() . file_get_contents($url),
))));

// The first task's flush waits for a row lock, which only the second can release.
$holder = $site->connect();
$holder->beginTransaction();
$holder->exec('UPDATE users SET credit = 1');
$events = [];
show('a pooled flush', Scope::run(function () use ($managers, $holder, &$events) {
    together(function () use ($managers, &$events) {
        $managers->use(function ($manager) use (&$events) {
            $manager->find(Customer::class, 1)->credit = 2;
            $events[] = 'flushing';
            $manager->flush();
            $events[] = 'flushed';
        });
    }, function () use ($holder, &$events) {
        while (!$events) {
            after(1);
        }
        $events[] = after(20, 'releasing');
        $holder->commit();
    });
    return $events;
}, timeout: 10));

$shared = entityManager($site);
show('between shared queries', meeting($origin, function ($url) use ($shared) {
    return $shared->find(Customer::class, 1)->name . file_get_contents($url) . $shared->find(Customer::class, 2)->name;
}));
?>
--EXPECT--
pooled: ["1a","1b","1c"]
pooled, by hand: ["a","b","c"]
its own: ["1a","1b","1c"]
its own, by hand: ["a","b","c"]
pooled managers: ["2a","2b","2c"]
a pooled flush: ["flushing","releasing","flushed"]
between shared queries: ["annabob","annbbob","anncbob"]
