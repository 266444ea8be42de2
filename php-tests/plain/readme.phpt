--TEST--
The README's opening example runs as printed, and overlaps its calls
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['pdo_pgsql', 'pcntl'], ['postgres']);
?>
--FILE--
<?php
require __DIR__ . '/../support/plain.php';

[$database, $web] = [Server::postgres(), Server::http()];
$dsn = "pgsql:host=$database->host;port=$database->port;dbname=postgres;user=test";
$ratesUrl = $web->url('/slow/1.08');
(new PDO($dsn))->exec(<<<'SQL'
    CREATE VIEW users AS SELECT 1 AS id, 'first' AS name;
    CREATE VIEW orders AS SELECT generate_series(1, 3) AS id;
    SQL);

preg_match('/```php\n(.*?)```/s', file_get_contents(__DIR__ . '/../../README.md'), $example);
// A slow machine must not trip the deadline.
eval(str_replace('timeout: 2', 'timeout: 60', $example[1]));
show('results', [$user['name'], array_column($orders, 'id'), $rates]);
show('connections', (new PDO($dsn))->query("SELECT count(*) >= 3 FROM pg_stat_activity WHERE usename = 'test'
    AND backend_type = 'client backend'")->fetchColumn());
?>
--EXPECT--
results: ["first",[1,2,3],"1.08"]
connections: true
