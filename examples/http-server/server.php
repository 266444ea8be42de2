<?php

/**
 * Serves ordinary PHP pages, many at once in each process, until SIGTERM or SIGINT:
 *
 *     php -d extension=phaenon examples/http-server/server.php [address] [document root] [workers]
 */

declare(strict_types=1);

namespace Example\Http;

foreach (['Connection', 'Request', 'Exchange', 'Site', 'Worker', 'Supervisor'] as $class) {
    require __DIR__ . "/$class.php";
}

$workers = filter_var($argv[3] ?? 0, FILTER_VALIDATE_INT, ['options' => ['min_range' => 0]]);
if ($workers === false) {
    throw new \InvalidArgumentException("Not a number of workers: $argv[3]");
}
$site = new Site($argv[2] ?? __DIR__ . '/public');
$listener = stream_socket_server(
    'tcp://' . ($argv[1] ?? '127.0.0.1:8080'),
    context: stream_context_create(['socket' => ['backlog' => 4096, 'tcp_nodelay' => true]]),
) ?: exit(1);
echo 'Listening on http://', stream_socket_get_name($listener, false), "\n";

$worker = new Worker($listener, $site);
$workers === 0 ? $worker->run() : (new Supervisor($listener, $worker))->run($workers);
