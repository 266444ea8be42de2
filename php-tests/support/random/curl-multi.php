<?php

namespace Phaenon\Tests\Random;

use CurlMultiHandle;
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

    public function open(Step $step): CurlMultiHandle
    {
        return curl_multi_init();
    }

    public function actions(): array
    {
        return ['transfer' => function (CurlMultiHandle $multi, Step $step): void {
            $curl = curl_init($this->server->url("/echo/$step->token"));
            curl_setopt_array($curl, [CURLOPT_RETURNTRANSFER => true, CURLOPT_PROXY => '']);
            $step->expect('adding', CURLM_OK, curl_multi_add_handle($multi, $curl));
            try {
                $step->pick(true, false) && $step->meanwhile();
                while (($status = curl_multi_exec($multi, $running)) === CURLM_OK && !curl_multi_getcontent($curl)) {
                    // A select that slept through its own answer would count as a hang.
                    $running ? curl_multi_select($multi, 2 * HUNG_AFTER) : throw new \Exception('no answer');
                }
                $step->expect('transfer', [CURLM_OK, $step->token], [$status, curl_multi_getcontent($curl)]);
            } finally {
                $step->expect('removing', CURLM_OK, curl_multi_remove_handle($multi, $curl));
            }
        }];
    }
};
