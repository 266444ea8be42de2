--TEST--
With phaenon/doctrine, one connection's queries and transactions overlap, and so do entity managers on it
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Doctrine/ORM', 'Symfony/Component/Cache');
?>
--FILE--
<?php
use Doctrine\DBAL\Configuration;
use Doctrine\DBAL\DriverManager;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/packages.php';
require __DIR__ . '/../support/doctrine.php';
$db = dbal($site = Site::start());
$origin = Server::http();
$order = fn ($item) => $db->insert('orders', ['item' => $item]);

show('queries', $site->overlap(fn () => $db->fetchOne('SELECT count(*) FROM users')));
show('transactions', meeting($origin, fn ($url) => $db->transactional(fn () => file_get_contents($url))));
$job = fn (string $name, bool $fails) => fn () => $db->transactional(function () use ($db, $name, $fails, $order) {
    Scope::map([1, 2], function ($child) use ($db, $name, $order) {
        thrown(fn () => $db->transactional(fn () => [$order('undone'), after(5), throw new Exception()]));
        $order("$name$child");
    });
    $fails && throw new DomainException();
});
race($job('a', false), $job('b', true), fn () => $order('outsider'), fn () => after(10) ?? $db->close());
show('children join', [$site->takeOrders(), $db->getTransactionNestingLevel()]);

$managers = new Phaenon\Doctrine\EntityManagers(entityManager($site));
show('managers', $site->overlap(fn ($index) => $managers->use(function ($manager) use ($index) {
    $manager->persist($purchase = new Purchase("item$index", $manager->find(Customer::class, $index + 1)));
    $manager->flush();
    return $purchase->user->name;
})));
show('flushed', $site->takeOrders());
show('their transactions', meeting($origin, fn ($url) => $managers->use(
    fn ($manager) => $manager->wrapInTransaction(fn () => file_get_contents($url)),
)));

$shared = entityManager($site);
show('a shared manager', race(
    fn () => $shared->getConnection()->transactional(function () use ($shared) {
        $shared->find(Customer::class, 1)->credit = 7;
        $shared->flush();
        after(60);
        $shared->find(Customer::class, 1)->credit = 8;
        $shared->flush();
    }),
    fn () => after(40) ?? $shared->find(Customer::class, 1)->credit,
)[1]);

$logger = new class () extends Psr\Log\AbstractLogger {
    public array $sql = [];

    public function log($level, $message, array $context = []): void
    {
        array_push($this->sql, ...(array) ($context['sql'] ?? []));
    }
};
$configuration = new Configuration();
$configuration->setMiddlewares([new Doctrine\DBAL\Logging\Middleware($logger)]);
$logged = DriverManager::getConnection($db->getParams(), $configuration);
fan([1, 2], fn ($number) => $logged->fetchOne("SELECT $number"));
sort($logger->sql);
show('middleware', $logger->sql);

try {
    DriverManager::getConnection(['primary' => [], 'replica' => [[]]] + $db->getParams());
} catch (InvalidArgumentException $error) {
    echo $error->getMessage(), "\n";
}
?>
--EXPECT--
queries: [3,3,3]
transactions: ["a","b","c"]
children join: [["a1","a2","outsider"],0]
managers: ["ann","bob","cy"]
flushed: ["item0","item1","item2"]
their transactions: ["a","b","c"]
a shared manager: 8
middleware: ["SELECT 1","SELECT 2"]
Phaenon\Doctrine\PooledConnection does not support replicas: remove it as the wrapper
