--TEST--
lastInsertId() on PostgreSQL is the task's own after it has had to queue
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['pdo_pgsql', 'pcntl'], ['postgres']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/plain.php';

$relay = ($server = Server::postgres())->withLatency();
$db = $relay->pdo();
$db->exec('CREATE TABLE t (id SERIAL, who INT)');
$ids = Scope::map(range(1, 60), function ($who) use ($db) {
    $db->exec("INSERT INTO t (who) VALUES ($who)");
    usleep(1);
    return (int) $db->lastInsertId();
}, 4);
show('own ids', $ids === $db->query('SELECT id FROM t ORDER BY who')->fetchAll(PDO::FETCH_COLUMN));
show('rows', count($ids));

// From PHP 8.5 on, these rows come only as they are fetched.
$db->setAttribute(PDO::ATTR_PREFETCH, 0);
$rows = fn () => $db->query('SELECT generate_series(1, 300)');
[$left] = together(fn () => [$statement = $rows(), $statement->fetch()][0]);
show('rows after an answer was left unread', Scope::map([1, 2, 3], function () use ($rows) {
    for ($statement = $rows(), $sum = 0; $row = $statement->fetchColumn(); $row % 100 || usleep(1000)) {
        $sum += $row;
    }
    return $sum;
}));
?>
--EXPECT--
own ids: true
rows: 60
rows after an answer was left unread: [45150,45150,45150]
