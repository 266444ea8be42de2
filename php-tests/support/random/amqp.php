<?php

namespace Phaenon\Tests\Random;

return new class () extends Client {
    public function needs(): array
    {
        return ['extensions' => ['amqp', 'pcntl'], 'programs' => ['rabbitmq-server']];
    }

    public function start(): void
    {
        $this->server = \Server::rabbitmq()->withLatency();
    }

    public function connect(): object
    {
        $connection = new \AMQPConnection(['host' => $this->server->host, 'port' => $this->server->port]);
        $connection->connect();
        return $connection;
    }

    public function repeat(object $client, string $text): string
    {
        $queue = new \AMQPQueue($channel = new \AMQPChannel($client));
        $queue->setFlags(AMQP_EXCLUSIVE);
        $queue->declareQueue();
        (new \AMQPExchange($channel))->publish($text, $queue->getName());
        $queue->consume(function (\AMQPEnvelope $message) use (&$body): bool {
            $body = $message->getBody();
            return false;
        }, AMQP_AUTOACK);
        return $body;
    }
};
