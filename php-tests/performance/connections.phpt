--TEST--
One echo server holds 9,000 connections at once and loses nothing
--SKIPIF--
<?php

require __DIR__ . '/../support/scale.php';
skip_under_instruments();
(int) shell_exec('ulimit -n') > 18_200 or die('skip needs 18,200 descriptors');
?>
--INI--
memory_limit=1G
--FILE--
<?php

use Phaenon\Concurrent\Scope;
use phasync\hooked;

$count = 9000;
$backlog = stream_context_create(['socket' => ['backlog' => 1024]]);
$server = stream_socket_server('tcp://127.0.0.1:0', context: $backlog);
$address = 'tcp://' . stream_socket_get_name($server, false);

echo Scope::run(function () use ($count, $server, $address) {
    Scope::spawn(function () use ($count, $server) {
        for ($i = 0; $i < $count; ++$i) {
            $peer = hooked\stream_socket_accept($server);
            Scope::spawn(fn () => hooked\stream_copy_to_stream($peer, $peer));
        }
    });
    $clients = Scope::map(range(1, $count), fn () => hooked\stream_socket_client($address), limit: 100);
    $echoes = Scope::map($clients, function ($client) {
        for ($round = 0, $intact = 0; $round < 3; ++$round) {
            hooked\fwrite($client, $line = str_repeat((int) $client . ":$round ", 50) . "\n");
            $intact += (int) (hooked\fgets($client) === $line);
        }

        return $intact;
    });
    array_map(hooked\fclose(...), $clients);

    return array_sum($echoes);
}, timeout: 50), " echoes intact\n";
?>
--EXPECT--
27000 echoes intact
