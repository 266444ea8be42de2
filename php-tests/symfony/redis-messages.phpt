--TEST--
messenger:consume --concurrency on Redis has the retries, events, batches and resets of the stock worker
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['pcntl', 'redis'], ['redis-server'], ['Symfony/Bundle/FrameworkBundle/autoload.php']);
?>
--FILE--
<?php
require __DIR__ . '/../support/symfony-worker.php';
checkMessages(new Queue('redis'));
?>
--EXPECT--
bad option: ["failed",true]
twenty at once: ["exit 0",20,25,[],[]]
retries, failures and events: ["exit 0","child-1 child-2 flaky ok parent",0,2]
the same events and rows: 35
resets between messages: ["exit 0","end reset end reset reset"]
resets of a busy worker: ["exit 0",true,[]]
batches: ["exit 0",["3","2"],4,1,1]
