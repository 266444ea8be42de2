<?php

namespace Phaenon\Tests\Random;

return new class () extends Client {
    public function needs(): array
    {
        return ['extensions' => ['memcached', 'pcntl'], 'programs' => ['memcached']];
    }

    public function start(): void
    {
        $this->server = \Server::memcached()->withLatency();
    }

    public function connect(): object
    {
        $client = new \Memcached();
        $client->addServer($this->server->host, $this->server->port);
        return $client;
    }

    public function repeat(object $client, string $text): string
    {
        self::answer($client->set($text, $text));
        return self::answer($client->get($text));
    }

    public function actions(): array
    {
        return parent::actions() + ['miss' => function (\Memcached $client, Step $step): void {
            $client->get($step->token);
            $code = $client->getResultCode();
            $step->meanwhile();
            $step->expect('the result code', $code, $client->getResultCode());
        }];
    }
};
