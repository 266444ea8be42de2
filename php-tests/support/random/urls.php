<?php

namespace Phaenon\Tests\Random;

use DOMDocument;
use Server;
use SplFileObject;

// Functions that open a URL for themselves. The origin answers with the last part of the path and the request's body.
return new class () extends Kind {
    private Server $server;

    public function needs(): array
    {
        return ['extensions' => ['dom', 'pcntl', 'simplexml']];
    }

    public function start(): void
    {
        $this->server = Server::http()->withLatency();
    }

    public function actions(): array
    {
        $loading = fn (\Closure $load): \Closure => function (mixed $none, Step $step) use ($load): void {
            $request = ['method' => 'POST', 'header' => 'Content-Type: text/xml', 'content' => "<a>$step->token</a>"];
            libxml_set_streams_context(stream_context_create(['http' => $request]));
            $step->expect('the document', $step->token, $load($this->server->url('/echo/')));
        };
        $url = fn (Step $step): string => $this->server->url("/via/echo/$step->token");
        return [
            'simplexml_load_file' => $loading(fn ($url) => (string) simplexml_load_file($url)),
            'DOMDocument::load' => $loading(fn ($url) => ($it = new DOMDocument())->load($url) ? $it->textContent : ''),
            'hash_file' => fn (mixed $none, Step $step)
                => $step->expect('the hash', hash('sha256', $step->token), hash_file('sha256', $url($step))),
            'SplFileObject' => function (mixed $none, Step $step) use ($url): void {
                $file = new SplFileObject($url($step));
                $step->meanwhile();
                $step->expect('the line', $step->token, $file->fgets());
            },
        ];
    }
};
