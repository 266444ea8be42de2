--TEST--
Pools open persistent connections at the same time, and keep them across requests of PHP-FPM
--SKIPIF--
<?php
require __DIR__ . '/../support/pages.php';
needsFpm();
Site::needs();
?>
--FILE--
<?php
use Phaenon\Concurrent\Pool;
use Phaenon\Concurrent\Scope;

use function Phaenon\Tests\{fastcgi, scratch_path, start_fpm};

require __DIR__ . '/../support/pages.php';
$site = Site::start('pgsql');
$dsn = "pgsql:host=$site->host;port=$site->port;dbname=postgres;user=test";

$pool = new Pool(fn ($name) => new PDO($dsn, options: [PDO::ATTR_PERSISTENT => $name]), 3, persistent: 'test');
touch("$site->directory/hold");
Scope::run(function () use ($pool, $site) {
    Scope::spawn(fn () => Scope::map([1, 2, 3], fn () => $pool->use(fn () => null)));
    while (count(glob("$site->directory/held.*")) < 3) {
        Scope::sleep(0.002);
    }
    echo "three are connecting\n";
    unlink("$site->directory/hold");
}, timeout: 20);

file_put_contents($page = scratch_path() . '.php', sprintf(<<<'PHP'
    <?php
    $db = new Phaenon\Concurrent\PooledPdo('%s', options: [PDO::ATTR_PERSISTENT => true], size: 3);
    $ask = fn () => $db->query('SELECT pg_backend_pid(), pg_sleep(0.1)')->fetchColumn();
    $ids = array_unique(Phaenon\Concurrent\Scope::map(range(1, 6), $ask));
    sort($ids);
    echo json_encode($ids);
    PHP, $dsn));
$fpm = start_fpm();
[$first, $second] = [fastcgi($fpm, $page), fastcgi($fpm, $page)];
show('across requests', json_decode($first) ? [count(json_decode($first)), $first === $second] : $first);
?>
--EXPECT--
three are connecting
across requests: [3,true]
