<?php

/** The rules of PooledPdo, on one driver. It prints only those that are broken. */

use Phaenon\Concurrent\PooledPdo;
use Phaenon\Concurrent\Scope;

require_once __DIR__ . '/libraries.php';

function pooled(Site $site, ?array $options = null, int $size = 3, ?Closure $setUp = null): PooledPdo
{
    $dsn = "$site->driver:host=$site->host;port=$site->port;dbname=$site->name";
    return new PooledPdo($dsn, 'test', null, $options, $size, $setUp);
}

/** Asks for `$value` slowly enough for other tasks to find the connection busy. */
function slowly(Site $site, PDO $db, string $value): mixed
{
    return $db->query("SELECT $value FROM ({$site->sleepSql(0.03)}) AS pause")->fetchColumn();
}

function checkPooledPdo(string $driver): void
{
    $site = Site::start($driver);
    $id = $driver === 'mysql' ? 'CONNECTION_ID()' : 'pg_backend_pid()';
    $ids = fn (PDO $db, int $tasks = 6) => array_unique(fan(range(1, $tasks), fn () => slowly($site, $db, $id)));
    $db = pooled($site);
    rule('one connection outside', count(array_unique([slowly($site, $db, $id), slowly($site, $db, $id)])), 1);
    rule('up to its size in a scope', count($ids($db, 12)), 3);
    $db->query("SELECT 'Fragile; do not drop', {$db->quote("it's \\'; lock")} /* ; set a = 1 */");
    rule('strings and comments leave nothing on a connection', count($ids($db, 12)), 3);
    rule('a refusal', thrown(fn () => new PooledPdo("$driver:host=127.0.0.1;port=1")), PDOException::class);

    checkPooledStatements($site, $db);
    checkPooledTransactions($site, $db);

    $setUps = 0;
    $db = pooled($site, setUp: function () use (&$setUps) {
        $setUps++;
    });
    $ids($db);
    $db->setAttribute(PDO::ATTR_STRINGIFY_FETCHES, true);
    [$set, $zone] = $driver === 'mysql'
        ? ["SET time_zone = '+03:00'", '@@time_zone']
        : ["SET application_name = '+03:00'", "current_setting('application_name')"];
    $db->exec($set);
    $seen = fan(range(1, 6), fn () => slowly($site, $db, '1') === '1' ? slowly($site, $db, $zone) : 'no attribute');
    rule('settings apply to all', [array_unique($seen), count($ids($db)), $setUps], [['+03:00'], 3, 3]);
    together(fn () => $db->exec('CREATE TEMPORARY TABLE scratch AS SELECT 7 AS v'));
    $seen = fan(range(1, 4), fn () => slowly($site, $db, '(SELECT v FROM scratch)'));
    rule('session state makes it one connection', [array_unique($seen), count($ids($db))], [['7'], 1]);

    $db = pooled($site);
    $kill = fn ($id) => $site->connect()->exec($driver === 'mysql' ? "KILL $id" : "SELECT pg_terminate_backend($id)");
    array_map($kill, $before = $ids($db));
    after(200);
    rule('dead connections are replaced', [count($after = $ids($db)), array_intersect($before, $after)], [3, []]);
    $lost = function () use ($db, $site, $id, $kill) {
        $db->beginTransaction();
        $kill(slowly($site, $db, $id));
        after(200);
        $insert = fn () => thrown(fn () => $db->exec("INSERT INTO orders (item) VALUES ('half')"));
        return [$insert(), $insert(), thrown($db->commit(...)), slowly($site, $db, "'anew'")];
    };
    rule('a lost transaction', together($lost)[0], [...array_fill(0, 3, PDOException::class), 'anew']);
    rule('a deadline', underDeadline(fn () => $db->query($site->sleepSql(30))), 'timed out');
    rule('afterwards', [count($ids($db)), $site->takeOrders()], [3, []]);
    $busy = array_fill(0, 3, fn () => (bool) $db->query($site->sleepSql(0.6)));
    $waiting = fn () => underDeadline(fn () => $db->exec("INSERT INTO orders (item) VALUES ('late')"));
    $atomic = fn () => Scope::atomic(fn () => slowly($site, $db, "'served'"));
    rule('a full pool', together(...$busy, ...[$waiting]), [true, true, true, 'timed out']);
    rule('atomic code', [together(...$busy, ...[$atomic])[3], $site->takeOrders()], ['served', []]);
    echo "checked\n";
}

function checkPooledStatements(Site $site, PooledPdo $db): void
{
    $use = function (PDO $db): array {
        $statement = $db->prepare('SELECT id, name FROM users WHERE id > :least ORDER BY id');
        $statement->bindParam('least', $least, PDO::PARAM_INT);
        $statement->bindColumn('name', $name);
        $statement->setFetchMode(PDO::FETCH_NUM);
        $least = 1;
        $seen = [$statement->execute(), $statement->fetch(), $name, $statement->columnCount(), $statement->queryString];
        $statement->execute([':least' => 2]);
        $seen[] = [iterator_to_array($statement), $statement->execute(), $statement->fetchAll(PDO::FETCH_COLUMN, 1)];
        $seen[] = [$db->quote("it's"), $db->query('SELECT 5', PDO::FETCH_COLUMN, 0)->fetch(), $db->inTransaction()];
        $seen[] = [outcome(fn () => $db->query('nonsense')), $db->errorCode(), outcome($db->commit(...))];
        return [...$seen, outcome(fn () => $statement->bindValue(0, 1)), outcome(fn () => $db->noSuchMethod())[1]];
    };
    rule('as a native PDO', [$use($db), ...fan([1, 2], fn () => $use($db))], array_fill(0, 3, $use($site->connect())));

    $shared = $db->prepare('SELECT name FROM users WHERE id = ?');
    $names = fan([1, 2, 3, 1, 2], fn ($id) => after(5, $shared->execute([$id])) ? $shared->fetchColumn() : null);
    rule('a shared statement', $names, ['ann', 'bob', 'cy', 'ann', 'bob']);
    $found = fan(range('a', 'h'), function ($item) use ($db) {
        $db->prepare('INSERT INTO orders (item) VALUES (?)')->execute([$item]);
        after(10);
        return $db->query("SELECT item FROM orders WHERE id = {$db->lastInsertId()}")->fetchColumn();
    });
    rule('own insert ids', [$found, $site->takeOrders()], [range('a', 'h'), range('a', 'h')]);
}

function checkPooledTransactions(Site $site, PooledPdo $db): void
{
    $early = $db->prepare('INSERT INTO orders (item) VALUES (?)');
    $transaction = fn (string $name, string $end) => function () use ($db, $early, $name, $end) {
        $db->beginTransaction();
        Scope::map([1, 2], fn ($child) => $early->execute(["$name$child"]));
        after(20);
        return [Scope::spawn($db->inTransaction(...))->await(), $db->$end()];
    };
    $outsider = fn () => [$db->inTransaction(), $early->execute(['outsider'])];
    $results = race($transaction('a', 'commit'), $transaction('b', 'rollBack'), $outsider, $transaction('c', 'commit'));
    rule('transactions', array_column($results, 0), [true, true, false, true]);
    rule('children join, siblings do not', $site->takeOrders(), ['a1', 'a2', 'c1', 'c2', 'outsider']);

    $db->exec('BEGIN');
    fan([1, 2], fn () => $early->execute(['outer']));
    $db->exec('ROLLBACK');
    race(fn () => [$db->beginTransaction(), $early->execute(['left open'])], fn () => after(20) ?? $outsider());
    fan(range(1, 3), fn () => $db->beginTransaction() && after(10, true) && $db->commit());
    rule('around the scope, and left open', $site->takeOrders(), ['outsider']);

    $origin = Server::http();
    $meet = fn ($url) => [$db->beginTransaction(), file_get_contents($url), $db->commit()][1];
    rule('transactions overlap', meeting($origin, $meet), ['a', 'b', 'c']);
}
