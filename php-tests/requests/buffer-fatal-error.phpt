--TEST--
With sapi(buffer:), a fatal error loses no response that has ended
--INI--
display_errors=0
log_errors=0
--FILE--
<?php
use Phaenon\Concurrent\Scope;

use function phasync\hooked\sapi;

require __DIR__ . '/../support/request.php';

$listener = stream_socket_server('tcp://127.0.0.1:0');
$clients = $hosts = [];
foreach (range(0, 7) as $index) {
    $clients[] = stream_socket_client('tcp://' . stream_socket_get_name($listener, false));
    $hosts[] = new class (stream_socket_accept($listener)) extends BareHost {
        public function __construct(private $socket)
        {
        }

        public function write($bytes)
        {
            return fwrite($this->socket, $bytes) === strlen($bytes);
        }
    };
}

register_shutdown_function(fn () => say(array_map(fn ($client) => stream_get_contents($client, 3), $clients)));
Scope::map($hosts, function ($host) use ($hosts) {
    foreach ([1, 2, 3] as $round) {
        (new \Scope())->run(fn () => sapi(fn () => print($round), $host, isolated: true, buffer: 100));
        $round === 3 && $host === end($hosts) && eval('function strlen() {}');
        Scope::sleep(0);
    }
});
echo "survived\n";
?>
--EXPECT--
["123","123","123","123","123","123","123","123"]
