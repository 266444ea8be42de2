<?php

/**
 * latency.php ADDRESS TARGET: relays connections to TARGET, and holds each answer back for 1 ms.
 *
 * On bare loopback an answer is often there before the client waits for it, which hides races. While a file
 * named "hold" exists, no answer passes, and each connection that has one waiting leaves a file "held.*". While
 * one named "slow" does, an answer takes 60 ms.
 */

function relay($client, $server): void
{
    stream_set_read_buffer($client, 0);
    stream_set_read_buffer($server, 0);
    for ($none = null; ($ready = [$client, $server]) && stream_select($ready, $none, $none, null);) {
        foreach ($ready as $end) {
            $bytes = (string) @fread($end, 1 << 16);
            clearstatcache();
            $end === $server && usleep(file_exists('slow') ? 60_000 : 1000);
            for (; $end === $server && file_exists('hold'); clearstatcache()) {
                touch('held.' . getmypid());
                usleep(1000);
            }
            if ($bytes === '' || !@fwrite($end === $server ? $client : $server, $bytes)) {
                return;
            }
        }
    }
}

stream_context_set_default(['socket' => ['tcp_nodelay' => true, 'backlog' => 512]]);
$listener = stream_socket_server($argv[1]);
pcntl_signal(SIGCHLD, SIG_IGN);
echo "listening\n";
while ($client = stream_socket_accept($listener, -1)) {
    if (pcntl_fork() === 0) {
        fclose($listener);
        ($server = @stream_socket_client($argv[2])) && relay($client, $server);
        exit;
    }
    fclose($client);
}
