--TEST--
After a commit that lost its connection, the packages' next transaction is a real one
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Illuminate', 'GuzzleHttp', 'Doctrine/ORM', 'Symfony/Component/Cache');
?>
--FILE--
<?php
use Illuminate\Support\Facades\DB;

require __DIR__ . '/../support/packages.php';
require __DIR__ . '/../support/laravel.php';
require __DIR__ . '/../support/doctrine.php';
laravel($site = Site::start());
[$laravel, $dbal] = [DB::connection(), dbal($site)];
[$askId, $kill] = $site->driver === 'mysql'
    ? ['SELECT CONNECTION_ID() AS id', 'KILL %d']
    : ['SELECT pg_backend_pid() AS id', 'SELECT pg_terminate_backend(%d, 10000)'];

$libraries = [
    'Laravel' => [$laravel, $laravel->transaction(...), fn ($sql) => (array) $laravel->selectOne($sql)],
    'DBAL' => [$dbal, $dbal->transactional(...), $dbal->fetchAssociative(...)],
];
foreach ($libraries as $name => [$db, $transaction, $row]) {
    $order = fn ($item) => $row("INSERT INTO orders (item) VALUES ('$item') RETURNING id");
    $db->beginTransaction();
    $order('lost');
    $site->connect()->exec(sprintf($kill, $row($askId)['id']));
    $hasFailed = is_string(thrown($db->commit(...)));
    $thrown = thrown(fn () => $transaction(fn () => [$order('undone'), throw new DomainException()]));
    $transaction(fn () => $order('kept'));
    show($name, [$hasFailed, $thrown, $site->takeOrders()]);
}
DB::afterCommit(fn () => show('a callback outside a transaction', 'runs at once'));
?>
--EXPECT--
Laravel: [true,"DomainException",["kept"]]
DBAL: [true,"DomainException",["kept"]]
a callback outside a transaction: runs at once
