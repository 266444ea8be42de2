<?php

declare(strict_types=1);

namespace Phaenon\Tests;

/** The PHP-FPM that was built with this PHP, if there is one. */
function fpm_binary(): ?string
{
    $sbin = dirname(PHP_BINARY, 2) . '/sbin/php-fpm';
    $version = PHP_MAJOR_VERSION . '.' . PHP_MINOR_VERSION;
    return array_values(array_filter([$sbin . $version, $sbin], 'is_executable'))[0] ?? null;
}

/** Starts PHP-FPM with one worker, to be stopped when this process ends, and returns its address. */
function start_fpm(): string
{
    $socket = scratch_path();
    $pool = "listen = $socket\npm = static\npm.max_children = 1\nclear_env = no";
    file_put_contents($config = scratch_path(), "[global]\nerror_log = /dev/null\n[test]\n$pool\n");
    $options = getenv('TEST_PHP_EXTRA_ARGS') . " -d html_errors=0 --nodaemonize --allow-to-run-as-root -y $config";
    $process = proc_open('exec ' . escapeshellarg(fpm_binary()) . " $options", [['null']], $pipes);
    register_shutdown_function(fn () => proc_terminate($process) && proc_close($process));
    eventually(fn () => @stream_socket_client("unix://$socket"));
    return "unix://$socket";
}

/** Requests a script over FastCGI and returns the body of the response. */
function fastcgi(string $address, string $script): string
{
    [$begin, $end, $parameters, $input, $output] = [1, 3, 4, 5, 6];
    $record = fn (int $type, string $data): string => pack('CCnnxx', 1, $type, 1, strlen($data)) . $data;
    $field = fn (string $name, string $value): string
        => pack('NN', strlen($name) | 1 << 31, strlen($value) | 1 << 31) . $name . $value;
    $socket = stream_socket_client($address);
    stream_set_timeout($socket, 20);
    fwrite($socket, $record($begin, pack('nx6', 1))
        . $record($parameters, $field('REQUEST_METHOD', 'GET') . $field('SCRIPT_FILENAME', $script))
        . $record($parameters, '') . $record($input, ''));

    $response = '';
    while (strlen($header = stream_get_contents($socket, 8)) === 8) {
        ['type' => $type, 'length' => $length, 'padding' => $padding] = unpack('x/Ctype/x2/nlength/Cpadding', $header);
        $data = substr(stream_get_contents($socket, $length + $padding), 0, $length);
        $response .= $type === $output ? $data : '';
        if ($type === $end) {
            return str_replace($script, 'script', explode("\r\n\r\n", $response, 2)[1]);
        }
    }
    return "no complete response: $response";
}
