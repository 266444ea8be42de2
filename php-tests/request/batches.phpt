--TEST--
With sapi(buffer:), the ends of responses leave together, and a fatal error loses none
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
require __DIR__ . '/../support/batches.php';
skip_if_too_slow_to_batch();
needs(['sockets']);
?>
--INI--
display_errors=0
log_errors=0
--FILE--
<?php
// phpcs:disable PSR1.Methods.CamelCapsMethodName -- sapi() prescribes the names

use Phaenon\Concurrent\Scope;

use function phasync\hooked\sapi;

require __DIR__ . '/../support/plain.php';
require __DIR__ . '/../support/batches.php';

class Host
{
    public $written = '';

    public function __construct(public $socket, public $client)
    {
    }

    public function name()
    {
        return 'test';
    }

    public function send_headers($status, $line, $headers)
    {
    }

    public function write($bytes)
    {
        $this->written .= $bytes;

        return fwrite($this->socket, $bytes) === strlen($bytes);
    }
}

$listener = stream_socket_server('tcp://127.0.0.1:0');
$hosts = array_map(function () use ($listener) {
    $client = stream_socket_client('tcp://' . stream_socket_get_name($listener, false));
    return new Host(stream_socket_accept($listener), $client);
}, range(1, 8));
$corked = watch_corks();

$serving = fn ($buffer, $last = 'time') => array_map(fn ($host) => function ($text) use ($host, $buffer, $last) {
    (new \Scope())->run(fn () => sapi(fn () => [print('.'), $last()], $host, isolated: true, buffer: $buffer));
    return $text;
}, $hosts);

show('held after the pass', once_held($serving(100), $corked, fn () => Scope::sleep(0), yields: true));
show('without a buffer', once_held($serving(0), $corked, fn () => null, rounds: 200, yields: true));
show('flushed', once_held($serving(100, 'flush'), $corked, fn () => null, rounds: 200, yields: true));

register_shutdown_function(function () use ($hosts, $corked) {
    $hasAll = fn ($host) => stream_get_contents($host->client, strlen($host->written)) === $host->written;
    show('after a fatal error', [count(array_filter($hosts, $hasAll)), $corked()]);
});
once_held($serving(100), $corked, fn () => eval('function strlen() {}'), yields: true);
?>
--EXPECT--
held after the pass: 0
without a buffer: none was held
flushed: none was held
after a fatal error: [8,0]
