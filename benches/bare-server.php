<?php

// The example HTTP server without sapi(), which Swoole lacks: a page gets an output buffer, and no headers or
// superglobals of its own. Usage: php bare-server.php phaenon|swoole ADDRESS

declare(strict_types=1);

namespace Example\Http;

use Phaenon\Concurrent\Scope;

const EXAMPLE = __DIR__ . '/../examples/http-server';

final class Site
{
    public function answer(Request $request, Connection $connection): bool
    {
        $exchange = new Exchange($request, $connection);
        $request->query === '' || usleep(1000 * (int) substr($request->query, \strlen('wait=')));
        ob_start();
        echo "Hello, world\n";
        $exchange->send_headers(200, null, ['Content-type: text/plain;charset=UTF-8']);
        $exchange->write(ob_get_clean());
        $exchange->finish_request();

        return $exchange->skipRest();
    }
}

function serve(string $address, \Closure $spawn): never
{
    $options = stream_context_create(['socket' => ['backlog' => 4096, 'tcp_nodelay' => true]]);
    $listener = stream_socket_server("tcp://$address", context: $options);
    echo 'Listening on http://', stream_socket_get_name($listener, false), "\n";
    while ($socket = stream_socket_accept($listener, 3600, $peer)) {
        $spawn(static fn () => (new Connection($socket, (string) $peer))->serve(new Site()));
    }
    exit(1);
}

require EXAMPLE . '/Request.php';
require EXAMPLE . '/Exchange.php';

[, $runtime, $address] = $argv;
if ($runtime === 'swoole') {
    // Swoole hooks the plain names.
    eval(preg_replace('/^(<\?php|use function .*)$/m', '', file_get_contents(EXAMPLE . '/Connection.php')));
    \Swoole\Coroutine::set(['hook_flags' => SWOOLE_HOOK_TCP | SWOOLE_HOOK_SLEEP]);
    \Swoole\Coroutine\run(static fn () => serve($address, \Swoole\Coroutine::create(...)));
} else {
    require EXAMPLE . '/Connection.php';
    Scope::run(static fn () => serve($address, Scope::spawn(...)));
}
