--TEST--
messenger:consume --concurrency on Doctrine stops as the stock worker does
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['pcntl', 'pdo_pgsql'], ['initdb', 'postgres'], ['Symfony/Bundle/FrameworkBundle/autoload.php']);
?>
--FILE--
<?php
require __DIR__ . '/../support/symfony-worker.php';
checkStops(new Queue('pgsql'));
?>
--EXPECT--
--limit=2: ["exit 0",["ok-1","ok-2"],true,1]
--failure-limit=2: ["exit 0",["fatal-1","fatal-2"],true,0]
--memory-limit=1K: ["exit 0",["ok"],true,0]
--time-limit=1: ["exit 0",["ok"],true,0]
--no-reset: ["exit 0",["stop"],false,0]
SIGTERM: ["exit 0",1,1,1]
messenger:stop-workers: ["exit 0",1,1,1]
