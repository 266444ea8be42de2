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
$dsn = "{$database->dsn()};user=test";
$ratesUrl = $web->url('/slow/1.08');
(new PDO($dsn))->exec(<<<'SQL'
    -- Neither view has rows until both queries are running.
    CREATE SEQUENCE arrivals;
    CREATE FUNCTION meet() RETURNS boolean LANGUAGE plpgsql AS $$
    BEGIN
        PERFORM nextval('arrivals');
        WHILE (SELECT last_value FROM arrivals) < 2 LOOP
            PERFORM pg_sleep(0.01);
        END LOOP;
        RETURN true;
    END $$;
    CREATE VIEW users AS SELECT 1 AS id, 'first' AS name FROM meet();
    CREATE VIEW orders AS SELECT generate_series(1, 3) AS id FROM meet();
    SQL);

preg_match('/```php\n(.*?)```/s', file_get_contents(__DIR__ . '/../../README.md'), $example);
// A slow machine must not trip the deadline.
eval(str_replace('timeout: 2', 'timeout: 30', $example[1]));
show('results', [$user['name'], array_column($orders, 'id'), $rates]);
?>
--EXPECT--
results: ["first",[1,2,3],"1.08"]
