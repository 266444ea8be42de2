--TEST--
Doctrine DBAL overlaps unmodified
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['pdo_pgsql'], ['initdb', 'postgres'], ['Doctrine/DBAL/autoload.php']);
?>
--FILE--
<?php
use Doctrine\DBAL\DriverManager;
use Phaenon\Concurrent\Pool;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/plain.php';
error_reporting(E_ALL & ~E_DEPRECATED);
require 'Doctrine/DBAL/autoload.php';

$server = Server::postgres();
$connect = fn () => DriverManager::getConnection([
    'driver' => 'pdo_pgsql', 'host' => $server->host, 'port' => $server->port, 'dbname' => 'postgres', 'user' => 'test',
]);
$shared = $connect();
$shared->executeStatement('CREATE TABLE people (id SERIAL, name TEXT); CREATE SEQUENCE arrivals');
show('one connection', Scope::map(['a', 'b', 'c'], function ($name) use ($shared) {
    $shared->insert('people', ['name' => $name]);
    return $shared->fetchOne('SELECT name, pg_sleep(0.01) FROM people WHERE id = ?', [$shared->lastInsertId()]);
}));

$pool = new Pool($connect, 3);
$rename = fn ($name) => $pool->use(fn ($db) => $db->transactional(function ($db) use ($name) {
    $db->update('people', ['name' => strtoupper($name)], ['name' => $name]);
    // No transaction ends before all three have begun.
    $db->fetchOne("SELECT nextval('arrivals')");
    do {
        $arrived = $db->fetchOne('SELECT last_value, pg_sleep(0.01) FROM arrivals');
    } while ($arrived < 3);
    $name === 'b' && throw new DomainException();
}));
Scope::settle(['a', 'b', 'c'], $rename);
show('deadline', underDeadline(fn () => $pool->use(fn ($db) => $db->transactional(
    fn ($db) => $db->executeStatement('DELETE FROM people; SELECT pg_sleep(30)'),
))));
show('transactions', $pool->use(fn ($db) => $db->fetchFirstColumn('SELECT name FROM people ORDER BY id')));
?>
--EXPECT--
one connection: ["a","b","c"]
deadline: timed out
transactions: ["A","b","C"]
