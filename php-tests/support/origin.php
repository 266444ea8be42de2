<?php

/**
 * An HTTP server with a process per connection.
 *
 *   /echo/TEXT          TEXT and the request's body, with TEXT in the header X-Echo
 *   /slow/TEXT          the same, with a pause before the head and another before the body
 *   /meet/GROUP/N/TEXT  the same, but only once N requests of GROUP have arrived: it proves that they overlap
 *   /after/MS/TEXT      the same, after that many milliseconds
 *   /keep/...           adds the request's body to the file "kept", as a line of JSON, and answers after a pause
 *   /redirect/TEXT      302 to /slow/TEXT
 *   /via/PATH           302 to /PATH
 *   /hang               never answers
 *   /stall              sends half of a body
 *   anything else       404
 */

function answer($client): void
{
    $route = explode('/', explode(' ', (string) fgets($client))[1] ?? '/');
    for ($length = 0; trim($line = (string) fgets($client)) !== '';) {
        $length = stripos($line, 'content-length:') === 0 ? (int) substr($line, 15) : $length;
    }
    $text = end($route);
    $body = $text . ($length ? stream_get_contents($client, $length) : '');
    $pause = $route[1] === 'slow' ? 30_000 : 0;
    $route[1] === 'after' && usleep(1000 * $route[2]);
    if ($route[1] === 'keep') {
        file_put_contents('kept', json_encode(substr($body, strlen($text))) . "\n", FILE_APPEND | LOCK_EX);
        [$body, $pause] = ['{}', 2_000];
    }
    if ($route[1] === 'meet') {
        touch("$route[2]." . getmypid());
        while (count(glob("$route[2].*")) < $route[3]) {
            usleep(5_000);
        }
    }
    $status = match ($route[1]) {
        'echo', 'slow', 'meet', 'after', 'keep', 'stall' => '200 OK',
        'redirect' => "302 Found\r\nLocation: /slow/$text",
        'via' => "302 Found\r\nLocation: /" . implode('/', array_slice($route, 2)),
        'hang' => sleep(600),
        default => '404 Not Found',
    };
    $length = strlen($body) * ($route[1] === 'stall' ? 2 : 1);
    usleep($pause);
    fwrite($client, "HTTP/1.1 $status\r\nX-Echo: $text\r\nContent-Length: $length\r\nConnection: close\r\n\r\n");
    usleep($pause);
    fwrite($client, $body);
    sleep($route[1] === 'stall' ? 600 : 0);
}

$tls = str_starts_with($argv[1], 'tls');
$context = stream_context_create([
    'ssl' => ['local_cert' => 'certificate.pem', 'local_pk' => 'key.pem'],
    'socket' => ['backlog' => 1024],
]);
$listener = stream_socket_server('tcp' . substr($argv[1], 3), context: $context);
pcntl_signal(SIGCHLD, SIG_IGN);
echo "listening\n";
while ($client = stream_socket_accept($listener, -1)) {
    if (pcntl_fork() === 0) {
        fclose($listener);
        if (!$tls || stream_socket_enable_crypto($client, true, STREAM_CRYPTO_METHOD_TLS_SERVER)) {
            answer($client);
        }
        exit;
    }
    fclose($client);
}
