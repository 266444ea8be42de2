--TEST--
SQLite itself says whether a transaction is open, whatever the SQL looks like
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['pdo_sqlite']);
?>
--FILE--
<?php
require __DIR__ . '/../support/plain.php';

$cases = [
    'keyword in a string' => ['BEGIN', "INSERT INTO t VALUES ('wait; end of story')"],
    'keyword in a comment' => ['BEGIN', "INSERT INTO t VALUES (1) /* ; commit */"],
    'trigger' => ['BEGIN', 'CREATE TRIGGER g AFTER DELETE ON t BEGIN SELECT 1; END'],
    'savepoint' => ['SAVEPOINT point', 'INSERT INTO t VALUES (1)'],
];
foreach ($cases as $name => $statements) {
    $db = new PDO('sqlite::memory:');
    $db->exec('CREATE TABLE t (v)');
    together(
        fn () => [array_map($db->exec(...), $statements), usleep(5_000), $db->exec('ROLLBACK')],
        fn () => $db->exec("INSERT INTO t VALUES ('kept')"),
    );
    show($name, $db->query('SELECT v FROM t')->fetchAll(PDO::FETCH_COLUMN));
}
?>
--EXPECT--
keyword in a string: ["kept"]
keyword in a comment: ["kept"]
trigger: ["kept"]
savepoint: ["kept"]
