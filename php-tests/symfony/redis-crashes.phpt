--TEST--
messenger:consume --concurrency on Redis loses no message in a crash, and repeats only those in hand
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['pcntl', 'redis'], ['redis-server'], ['Symfony/Bundle/FrameworkBundle/autoload.php']);
?>
--FILE--
<?php
require __DIR__ . '/../support/symfony-worker.php';
checkCrashes(new Queue('redis'));
?>
--EXPECT--
killed: ["killed",0,"exit 0",0,0,true]
server away: ["failed",1,"exit 0",0,0,true]
