--TEST--
A transaction ends with its PDO object, also a persistent one
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['pdo_pgsql', 'pdo_sqlite', 'pcntl'], ['initdb', 'postgres']);
?>
--FILE--
<?php
require __DIR__ . '/../support/claims.php';

$server = Server::postgres()->withLatency();
$sources = [
    'pgsql' => "{$server->dsn()};user=test",
    'sqlite' => "sqlite:$server->directory/database",
];
foreach ($sources as $driver => $dsn) {
    (new PDO($dsn))->exec('CREATE TABLE notes (note TEXT)');
    foreach (['plain' => false, 'persistent' => true] as $name => $isPersistent) {
        $connect = fn () => new PDO($dsn, options: [PDO::ATTR_PERSISTENT => $isPersistent]);
        show("$driver, $name", afterFreeing(
            fn () => ($pdo = $connect())->beginTransaction() && $pdo->exec("INSERT INTO notes VALUES ('undone')"),
            fn () => [$connect()->inTransaction(), $connect()->query('SELECT note FROM notes')->fetchAll()],
        ));
    }
}
?>
--EXPECT--
pgsql, plain: [false,[]]
pgsql, persistent: [false,[]]
sqlite, plain: [false,[]]
sqlite, persistent: [false,[]]
