--TEST--
PDO on PostgreSQL overlaps, and tasks share a connection safely
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['pdo_pgsql'], ['initdb', 'postgres']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/databases.php';

$server = Server::postgres();
$open = fn () => $server->pdo();
$pdo = $open();

show('cursor', together(function () use ($pdo) {
    $statement = $pdo->prepare('SELECT generate_series(1, 3)', [PDO::ATTR_CURSOR => PDO::CURSOR_SCROLL]);
    $statement->execute();
    foreach ($statement as [$rows[]]) {
        Scope::sleep(0.01);
    }
    return $rows;
}, fn () => $pdo->query("SELECT 'own', pg_sleep(0.1)")->fetchColumn()));

$pdo->exec('LISTEN news');
show('nothing heard', underDeadline(fn () => @$pdo->pgsqlGetNotify(PDO::FETCH_ASSOC, 30_000)));
show('driver method', together(
    fn () => @$pdo->pgsqlGetNotify(PDO::FETCH_ASSOC, 30_000)['payload'],
    fn () => $open()->exec("NOTIFY news, 'hello'"),
));

$pdo->exec('CREATE TABLE ids (id SERIAL); CREATE TABLE plain (id INT)');
$pdo->beginTransaction();
Scope::map([1, 2], fn ($id) => [$pdo->exec("INSERT INTO plain VALUES ($id)"), Scope::sleep(0.05)]);
show('inserts without a sequence', [$pdo->query('SELECT count(*) FROM plain')->fetchColumn(), $pdo->commit()]);
show('named sequence', Scope::map([0, 0.2, 0], function ($pause) use ($pdo) {
    $pdo->exec('INSERT INTO ids DEFAULT VALUES');
    $pause && Scope::sleep($pause);
    return thrown(fn () => $pdo->lastInsertId('ids_id_seq'));
}));

$statement = $pdo->prepare('SELECT ?::text');
$statement->bindParam(1, $bound);
show('a bound variable replaced under the call', together(function () use ($statement, &$bound) {
    $bound = str_repeat('a', 8);
    $statement->execute();
    return $statement->fetchColumn();
}, function () use (&$bound) {
    $bound = null;
    return $bound = str_repeat('z', 8);
}));

$victim = $open();
show('rollback after an interruption', underDeadline(function () use ($victim) {
    $victim->beginTransaction();
    try {
        $victim->exec('LOCK TABLE ids; SELECT pg_sleep(300)');
    } finally {
        $victim->rollBack();
    }
}));
show('the server stopped it', $pdo->query('SELECT count(*) FROM ids')->fetchColumn());

checkRules($server, fn () => new PdoDatabase($open()), 'pg_sleep');
?>
--EXPECT--
cursor: [[1,2,3],"own"]
nothing heard: timed out
driver method: ["hello",0]
inserts without a sequence: [2,true]
named sequence: ["1","Error","3"]
a bound variable replaced under the call: ["aaaaaaaa","zzzzzzzz"]
rollback after an interruption: timed out
the server stopped it: 3
checked
