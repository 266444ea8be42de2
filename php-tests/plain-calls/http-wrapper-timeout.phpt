--TEST--
An HTTP stream waits for its timeout once
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['pcntl']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/plain.php';

$server = Server::http();
$context = stream_context_create(['http' => ['timeout' => 0.5]]);
// The loop takes its timers in order, however late it is.
Scope::run(function () use ($server, $context) {
    stream_context_set_params($context, ['notification' => function ($event) use (&$isConnected) {
        $isConnected = $isConnected || $event === STREAM_NOTIFY_CONNECT;
    }]);
    $request = Scope::spawn(fn () => @file_get_contents($server->url('/hang'), false, $context));
    while (!$isConnected) {
        Scope::sleep(0.001);
    }
    Scope::sleep(0.9);
    show('over', [$request->isComplete(), $request->await()]);
});
?>
--EXPECT--
over: [true,false]
