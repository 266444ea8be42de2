<?php

require_once __DIR__ . '/common.php';

/** Starts `php $arguments` until the end of the test, and returns the address that it announces. */
function start_http_server(array $ini, string ...$arguments)
{
    $command = 'exec ' . php_words();
    $ini += ['display_errors' => 1, 'html_errors' => 0, 'expose_php' => 0, 'log_errors' => 0, 'request_order' => 'GP'];
    foreach ($ini as $name => $value) {
        $command .= ' -d ' . escapeshellarg("$name=$value");
    }
    $command .= ' ' . implode(' ', array_map('escapeshellarg', $arguments));
    $process = proc_open($command, [1 => ['pipe', 'w'], 2 => ['redirect', 1]], $pipes);
    register_shutdown_function(fn () => [$pipes, proc_terminate($process), proc_close($process)]);
    $line = fgets($pipes[1]);

    return preg_match('~http://([\d.:]+)~', $line, $match) ? "tcp://$match[1]" : throw new Exception($line);
}

function start_example_server(array $ini, string $root)
{
    return start_http_server($ini, __DIR__ . '/../../examples/http-server/server.php', '127.0.0.1:0', $root);
}

function http_request(string $line, array $headers = [], ?string $type = null, string $body = '')
{
    $line .= str_contains($line, ' HTTP/') ? '' : ' HTTP/1.1';
    $framing = $type === null ? [] : ["Content-Type: $type", 'Content-Length: ' . strlen($body)];

    return implode("\r\n", [$line, 'Host: localhost', ...$headers, ...$framing, '', $body]);
}

/** Reads one response: its status, its headers less those that any server adds, and its body. */
function http_response($socket)
{
    $lines = explode("\r\n", stream_get_line($socket, 65536, "\r\n\r\n"));
    $status = (int) substr(array_shift($lines), 9);
    if (in_array('Transfer-Encoding: chunked', $lines)) {
        for ($body = ''; $size = hexdec(trim(fgets($socket))); fgets($socket)) {
            $body .= stream_get_contents($socket, $size);
        }
        fgets($socket);
    } else {
        $length = current(preg_grep('~^Content-Length: ~', $lines));
        $body = stream_get_contents($socket, $length ? (int) substr($length, 16) : null);
    }
    $own = preg_grep('~^(Host|Date|Connection|Content-Length|Transfer-Encoding):~', $lines, PREG_GREP_INVERT);

    return [$status, array_values($own), $body];
}
