<?php

namespace Phaenon\Tests\Random;

use CurlHandle;
use Server;

return new class () extends Kind {
    private Server $server;

    public function needs(): array
    {
        return ['extensions' => ['curl', 'pcntl']];
    }

    public function start(): void
    {
        $this->server = Server::http()->withLatency();
    }

    public function open(Step $step): CurlHandle
    {
        return curl_init();
    }

    public function actions(): array
    {
        return ['transfer' => function (CurlHandle $curl, Step $step): void {
            [$route, $status] = $step->pick(['echo', 200], ['via/echo', 200], ['missing', 404]);
            curl_setopt_array($curl, [
                CURLOPT_URL => $this->server->url("/$route/$step->token"),
                CURLOPT_RETURNTRANSFER => true,
                CURLOPT_FOLLOWLOCATION => true,
                CURLOPT_PROXY => '',
            ]);
            $answer = [curl_exec($curl), curl_errno($curl), curl_getinfo($curl, CURLINFO_RESPONSE_CODE)];
            $step->expect('transfer', [$step->token, 0, $status], $answer);
        }];
    }
};
