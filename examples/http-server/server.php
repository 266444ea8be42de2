<?php

/**
 * Serves ordinary PHP pages, many at once, from one process:
 *
 *     php -d extension=phaenon examples/http-server/server.php [address] [document root]
 */

declare(strict_types=1);

namespace Example\Http;

use Phaenon\Concurrent\Scope;

use function phasync\hooked\stream_socket_accept;

require __DIR__ . '/Connection.php';
require __DIR__ . '/Request.php';
require __DIR__ . '/Exchange.php';
require __DIR__ . '/Site.php';

$site = new Site($argv[2] ?? __DIR__ . '/public');
$listener = stream_socket_server(
    'tcp://' . ($argv[1] ?? '127.0.0.1:8080'),
    context: stream_context_create(['socket' => ['backlog' => 4096, 'tcp_nodelay' => true]]),
) ?: exit(1);
echo 'Listening on http://', stream_socket_get_name($listener, false), "\n";

Scope::run(static function () use ($listener, $site): void {
    while (true) {
        $socket = stream_socket_accept($listener, -1, $peer);
        if ($socket === false) {
            // Probably out of descriptors: give the open connections time to end.
            Scope::sleep(0.1);
            continue;
        }
        Scope::spawn(static fn () => (new Connection($socket, $peer))->serve($site));
    }
});
