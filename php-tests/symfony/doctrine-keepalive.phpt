--TEST--
messenger:consume --keepalive covers every message in hand, while each handler is in a transaction
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['pcntl', 'pdo_pgsql'], ['initdb', 'postgres'], ['Symfony/Bundle/FrameworkBundle/autoload.php']);
stream_resolve_include_path('Symfony/Component/Messenger/Transport/Receiver/KeepaliveReceiverInterface.php')
    or die('skip needs Symfony 7.2');
?>
--FILE--
<?php
require __DIR__ . '/../support/symfony-worker.php';

$queue = new Queue('pgsql');
$queue->send('held-1', 'held-2', 'held-3');
$worker = $queue->consume(3, '--limit=3', '--keepalive=1');
until('begin ', 3);
$database = $queue->site->connect();
foreach (['once', 'again'] as $round) {
    $database->exec("UPDATE messenger_messages SET delivered_at = delivered_at - INTERVAL '1 minute'");
    $latest = $database->query('SELECT MAX(delivered_at) FROM messenger_messages')->fetchColumn();
    $renewed = "SELECT COUNT(*) FROM messenger_messages WHERE delivered_at > '$latest'";
    show($round, Phaenon\Tests\eventually(fn () => $database->query($renewed)->fetchColumn() === 3));
}
note('release');
show('then', [$worker->end(), $queue->orders(), $queue->take('work')]);
?>
--EXPECT--
once: true
again: true
then: ["exit 0",["held-1","held-2","held-3"],0]
