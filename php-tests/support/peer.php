<?php

// The process at the far end of a Link. It reads lists of steps from descriptor 3 and answers each on descriptor 4.

declare(strict_types=1);

namespace Phaenon\Tests;

require __DIR__ . '/processes.php';
require __DIR__ . '/streams.php';

error_reporting(0); // the near end is free to hang up at any time
[$orders, $answers] = [fopen('php://fd/3', 'r'), fopen('php://fd/4', 'w')];
stream_set_read_buffer($orders, 0);

while ($header = stream_get_contents($orders, 4)) {
    $answer = null;
    foreach (unserialize(stream_get_contents($orders, unpack('N', $header)[1])) as $step) {
        [$verb, $first, $second] = (is_string($step) ? ['send', $step] : $step) + [1 => null, null];
        switch ($verb) {
            case 'listen':
                [$server, $answer] = listen($first, $second ? tls_context($second) : null);
                break;
            case 'congest':
                [$server, $answer] = listen('tcp', stream_context_create(['socket' => ['backlog' => 0]]));
                break;
            case 'accept':
                $end = stream_socket_accept($server, 20);
                break;
            case 'greeted':
                stream_socket_recvfrom($server, 1, 0, $replyTo);
                $end = $server;
                break;
            case 'connect':
                $end = stream_socket_client($first, context: $second ? tls_context($second) : null);
                break;
            case 'open':
                $end = $first === null ? ($second === 'w' ? STDOUT : STDIN) : fopen($first, $second);
                break;
            case 'lock':
                flock($end, $first);
                break;
            case 'send':
                isset($replyTo) ? stream_socket_sendto($end, $first, 0, $replyTo) : fwrite($end, $first);
                break;
            case 'urgent':
                stream_socket_sendto($end, '!', STREAM_OOB);
                break;
            case 'receive':
                $data = stream_get_contents($end, $first);
                $received = strlen($data) > 40 ? strlen($data) . ' bytes, crc ' . crc32($data) : $data;
                break;
            case 'discard':
                stream_get_contents($end);
                break;
            case 'report':
                $answer = $received ?? null;
                break;
            case 'pause':
                usleep($first);
                break;
            case 'hold': // until the next list of steps, or for so many microseconds
                [$read, $none] = [[$orders], null];
                stream_select($read, $none, $none, 0, $first);
                break;
            case 'close':
                fclose($end);
                break;
            case 'forget':
                unset($end, $server, $replyTo, $received);
                break;
        }
    }
    fwrite($answers, json_encode($answer) . "\n");
}
