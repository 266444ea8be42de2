<?php

namespace Phaenon\Tests\Random;

use Exception;
use Server;

// Questions and answers on a plain socket, as a client that is written in PHP makes them.
return new class () extends Kind {
    private Server $server;

    public function needs(): array
    {
        return ['extensions' => ['pcntl'], 'programs' => ['redis-server']];
    }

    public function start(): void
    {
        $this->server = Server::redis()->withLatency();
    }

    public function open(Step $step): mixed
    {
        $context = stream_context_create(['socket' => ['tcp_nodelay' => true]]);
        return stream_socket_client($this->server->url('', 'tcp'), context: $context);
    }

    public function actions(): array
    {
        return ['ask' => function (mixed $socket, Step $step): void {
            $text = str_repeat($step->token, $step->pick(1, 1, 2000));
            foreach (['ECHO ', "$text\r\n"] as $part) {
                fwrite($socket, $part) === strlen($part) || throw new Exception('a short write');
            }
            foreach (['$' . strlen($text), $text] as $expected) {
                $line = (string) fgets($socket);
                str_ends_with($line, "\n") || throw new Exception('the socket is shut');
                $step->expect('answer', "$expected\r\n", $line);
            }
        }];
    }

    public function close(mixed $handle, Step $step): void
    {
        fclose($handle);
    }
};
