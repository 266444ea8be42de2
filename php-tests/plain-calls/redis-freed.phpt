--TEST--
A claim ends with its Redis object
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['redis', 'pcntl'], ['redis-server']);
?>
--FILE--
<?php
require __DIR__ . '/../support/claims.php';

$server = Server::redis()->withLatency();
foreach (['connect', 'pconnect'] as $how) {
    $connect = fn () => ($redis = new Redis())->$how($server->host, $server->port) ? $redis : null;
    foreach (['watch' => ['stock'], 'multi' => [], 'pipeline' => []] as $claim => $arguments) {
        $answer = afterFreeing(fn () => $connect()->$claim(...$arguments), fn () => $connect()->echo('free'));
        show("$how, $claim", $answer);
    }
}
?>
--EXPECT--
connect, watch: free
connect, multi: free
connect, pipeline: free
pconnect, watch: free
pconnect, multi: free
pconnect, pipeline: free
