--TEST--
SQLite never waits, yet transactions and insert ids belong to their task
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['pdo_sqlite']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/databases.php';

$db = new PdoDatabase(new PDO('sqlite::memory:'));
$db->query('CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT)');
$select = fn ($text) => "SELECT '$text'";
checkSharing($db, $select);
checkTransactions($db, $select, $names = fn () => $db->query('SELECT name FROM people ORDER BY id'));

show('awaiting a sibling that needs the connection', strtok(outcome(fn () => Scope::run(function () use ($db) {
    Scope::spawn(function () use ($db, &$sibling) {
        $db->transaction('begin');
        $sibling->await();
    });
    $sibling = Scope::spawn(fn () => $db->insert('stuck'));
}))[0], "\n"));
?>
--EXPECTF--
awaiting a sibling that needs the connection: Error: Deadlock%S
