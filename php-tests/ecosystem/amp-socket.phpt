--TEST--
amphp/socket and hooked streams talk to each other, on descriptors above 1023 too
--SKIPIF--
<?php

require __DIR__ . '/../support/peers.php';
skip_without(Amp\Socket\ResourceSocket::class);
(int) shell_exec('ulimit -n') > 1300 or die('skip needs 1,300 descriptors');
?>
--FILE--
<?php

use Phaenon\Concurrent\Scope;
use phasync\hooked;

require __DIR__ . '/../support/peers.php';

function exchange()
{
    $server = Amp\Socket\listen('127.0.0.1:0');
    Scope::run(function () use ($server) {
        Scope::spawn(function () use ($server) {
            $peer = $server->accept(Scope::cancellation());
            $peer->write(strtoupper($peer->read(Scope::cancellation())));
        });
        Scope::spawn(function () use ($server) {
            $client = hooked\stream_socket_client("tcp://{$server->getAddress()}");
            hooked\fwrite($client, "hello\n");
            echo hooked\fgets($client);
        });
    }, timeout: 30);
}

under_each_driver(exchange(...));

Revolt\EventLoop::setDriver(new Phaenon\Revolt\Driver());
$filler = array_map(fn () => fopen('/dev/null', 'r'), range(1, 1100));
exchange();
?>
--EXPECT--
HELLO
HELLO
