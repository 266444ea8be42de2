--TEST--
A shared DBAL connection connects once, and its transactions belong to one task
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Doctrine/ORM', 'Symfony/Component/Cache');
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/doctrine.php';
$db = dbal($site = Site::start());

$ids = fan(['x', 'y', 'z'], fn ($item) => $db->insert('orders', ['item' => $item]) ? (int) $db->lastInsertId() : 0);
$stored = $site->column('SELECT id FROM orders WHERE id > 4 ORDER BY item');
show('ids while connecting', [$ids === $stored, $site->takeOrders()]);

$buy = function (string $item) use ($db) {
    $db->insert('orders', ['item' => $item]);
    return after(15, $item) === 'bad' ? throw new DomainException() : $db->getTransactionNestingLevel();
};
$byHand = function (string $item) use ($db, $buy) {
    $db->beginTransaction();
    try {
        $level = $buy(after(2, $item));
    } catch (DomainException $error) {
        $db->rollBack();
        throw $error;
    }
    $db->commit();
    return $level;
};
$inClosure = fn (string $item) => $db->transactional(fn () => $buy($item));
$staggered = fn (Closure $task) => fan([['a', 0], ['bad', 8], ['c', 12]], fn ($job) => $task(after($job[1], $job[0])));

show('closures', [$staggered($inClosure), $site->takeOrders()]);
show('by hand', [$staggered($byHand), $site->takeOrders()]);

$family = fn () => $db->transactional(fn () => $staggered($byHand));
show('nested in children', [race($family, fn () => $inClosure('bad'), fn () => $byHand('d')), $site->takeOrders()]);

$db->beginTransaction();
$levels = [$staggered($byHand), $staggered($inClosure)];
$db->commit();
show('nested in one around the scope', [$levels, $site->takeOrders()]);

$spawning = fn (string $item) => $db->transactional(fn () => Scope::spawn(fn () => $buy($item))->await());
$siblings = fn () => race(fn () => $spawning('a'), fn () => $inClosure('b'), fn () => $byHand('bad'));
show('spawn and await', [Scope::run($siblings, timeout: 10), $site->takeOrders()]);

$statement = $db->prepare('SELECT name FROM users WHERE id = ?');
show('one statement', fan([1, 2, 3], function ($id) use ($statement) {
    $statement->bindValue(1, $id);
    return $statement->executeQuery()->fetchOne();
}));
$ownStatement = fn () => $db->prepare('SELECT COUNT(*) FROM users')->executeQuery()->fetchOne();
show('beside a statement', [race($ownStatement, fn () => $inClosure('bad'), $ownStatement), $site->takeOrders()]);

$late = fn () => underDeadline(fn () => $db->transactional(fn () => [$buy('late'), sleep(30)]));
show('deadline', [race($late, fn () => $inClosure('b')), $site->takeOrders(), $db->getTransactionNestingLevel()]);
?>
--EXPECT--
ids while connecting: [true,["x","y","z"]]
closures: [[1,"DomainException",1],["a","c"]]
by hand: [[1,"DomainException",1],["a","c"]]
nested in children: [[[2,"DomainException",2],"DomainException",1],["a","c","d"]]
nested in one around the scope: [[[2,"DomainException",2],[2,"DomainException",2]],["a","a","c","c"]]
spawn and await: [[1,1,"DomainException"],["a","b"]]
one statement: ["ann","bob","cy"]
beside a statement: [[3,"DomainException",3],[]]
deadline: [["timed out",1],["b"],0]
