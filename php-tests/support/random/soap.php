<?php

namespace Phaenon\Tests\Random;

return new class () extends Client {
    public function needs(): array
    {
        return ['extensions' => ['soap', 'pcntl']];
    }

    /** Each call leaks some hundred bytes, also with no scope. */
    public function leaksNatively(): bool
    {
        return true;
    }

    public function start(): void
    {
        $this->server = \Server::soap()->withLatency();
    }

    public function connect(): object
    {
        return new \SoapClient(null, ['location' => $this->server->url('/'), 'uri' => 'urn:test', 'trace' => true]);
    }

    public function repeat(object $client, string $text): string
    {
        return $client->repeat($text);
    }
};
