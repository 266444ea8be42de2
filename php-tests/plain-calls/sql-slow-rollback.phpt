--TEST--
A rollback that is interrupted succeeds by hanging up, and leaves the cancellation to the next wait
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs();
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/libraries.php';
$site = Site::start();

$rollbacks = [
    'rollBack()' => fn ($pdo) => $pdo->rollBack(),
    'to a savepoint' => fn ($pdo) => $pdo->exec('ROLLBACK TO a'),
    'and more' => fn ($pdo) => thrown(fn () => $pdo->exec('ROLLBACK; SELECT 1')),
];
foreach ($rollbacks as $name => $rollBack) {
    ($pdo = $site->connect())->beginTransaction();
    array_map($pdo->exec(...), ["INSERT INTO orders (item) VALUES ('undone')", 'SAVEPOINT a']);
    touch("$site->directory/hold");
    $seen = Scope::run(fn () => [$rollBack($pdo), thrown(fn () => sleep(1))], timeout: 0.05);
    unlink("$site->directory/hold");
    show($name, [...$seen, thrown($pdo->commit(...)), $site->takeOrders()]);
}

// Connected again in place, it keeps its address. A call that is refused before it asks must not cost it again.
$pdo->__construct("$site->driver:host=$site->host;port=$site->port;dbname=$site->name", 'test');
$source = new Amp\DeferredCancellation();
$refused = fn () => [$source->cancel(), Scope::cancelled(), thrown(fn () => $pdo->exec('SELECT 1'))][2];
$seen = Scope::run($refused, cancellation: $source->getCancellation());
show('connected again', [$seen, thrown(fn () => $pdo->query('SELECT 2')->fetchColumn())]);
?>
--EXPECT--
rollBack(): [true,"Amp\\CancelledException","PDOException",[]]
to a savepoint: [0,"Amp\\CancelledException","PDOException",[]]
and more: ["Amp\\CancelledException",0,"PDOException",[]]
connected again: ["Amp\\CancelledException",2]
