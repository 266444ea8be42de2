--TEST--
A hard deadline rolls back the transactions that it has unwound, and no others
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
needs(['pcntl', 'pdo_mysql', 'mysqli', 'pdo_pgsql', 'pgsql', 'pdo_sqlite', 'sqlite3'], ['mariadbd', 'postgres']);
?>
--FILE--
<?php
use Phaenon\Concurrent\PooledPdo;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/interrupted-transactions.php';
[$my, $pg] = [Site::start('mysql'), Site::start('pgsql')];
$file = "$my->directory/orders.db";
(new SQLite3($file))->exec('CREATE TABLE orders (id INT DEFAULT 5, item TEXT)');
$sqlite = fn () => new PDO("sqlite:$file");
$pooled = new PooledPdo("mysql:host=$my->host;port=$my->port;dbname=test", 'test');
$link = pg_connect("host=$pg->host port=$pg->port dbname=$pg->name user=test");

$clients = [
    'pdo_mysql' => [$my->connect()->exec(...), $my->connect()],
    'pdo_pgsql' => [$pg->connect()->exec(...), $pg->connect()],
    'pdo_sqlite' => [$sqlite()->exec(...), $sqlite()],
    'PooledPdo' => [$pooled->exec(...), $my->connect()],
    'mysqli' => [(new mysqli($my->host, 'test', '', 'test', $my->port))->query(...), $my->connect()],
    'pgsql' => [fn ($sql) => pg_query($link, $sql), $pg->connect()],
    'SQLite3' => [(new SQLite3($file))->exec(...), $sqlite()],
];
foreach ($clients as $name => [$run, $observer]) {
    $order = fn ($item) => $run("INSERT INTO orders (item) VALUES ('$item')");
    unwindAfter(fn () => [$run('BEGIN'), $order('unwound')]);
    $order('later');
    Scope::run(fn () => [$run('BEGIN'), unwindAfter(fn () => $order('outer')), $run('COMMIT')], grace: 1);
    show($name, $observer->query('SELECT item FROM orders WHERE id > 4')->fetchAll(PDO::FETCH_COLUMN));
    $observer->exec('DELETE FROM orders');
}
?>
--EXPECT--
pdo_mysql: ["later","outer"]
pdo_pgsql: ["later","outer"]
pdo_sqlite: ["later","outer"]
PooledPdo: ["later","outer"]
mysqli: ["later","outer"]
pgsql: ["later","outer"]
SQLite3: ["later","outer"]
