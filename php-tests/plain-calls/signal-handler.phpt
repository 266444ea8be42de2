--TEST--
A signal handler cannot enter a connection on which a call is waiting
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['pdo_pgsql', 'pcntl', 'posix'], ['initdb', 'postgres']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/plain.php';

$server = Server::postgres();
$pdo = $server->pdo();
pcntl_async_signals(true);
pcntl_signal(SIGALRM, fn () => show('handler', outcome(fn () => $pdo->query("SELECT 'handler'")->fetchColumn())[0]));

$ask = function () use ($pdo) {
    pcntl_alarm(1);
    return $pdo->query("SELECT 'own', pg_sleep(1.5)")->fetchColumn();
};
show('body', Scope::run($ask, timeout: 20));
show('task', together($ask));
?>
--EXPECT--
handler: Error: PDO::query(): another task is using this connection, and PHP cannot switch to it from here
body: own
handler: Error: PDO::query(): another task is using this connection, and PHP cannot switch to it from here
task: ["own"]
