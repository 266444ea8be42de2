<?php

namespace Phaenon\Tests\Random;

return new class () extends Client {
    public function needs(): array
    {
        return ['extensions' => ['mongodb', 'pcntl'], 'programs' => ['mongod']];
    }

    public function start(): void
    {
        $this->server = \Server::mongodb()->withLatency();
    }

    public function connect(): object
    {
        $url = $this->server->url('/?directConnection=true', 'mongodb');
        return new \MongoDB\Driver\Manager($url, [], ['disableClientPersistence' => true]);
    }

    public function repeat(object $client, string $text): string
    {
        $bulk = new \MongoDB\Driver\BulkWrite();
        $id = $bulk->insert(['text' => $text]);
        $client->executeBulkWrite('test.texts', $bulk);
        // With batches of one, reading to the end asks the server again.
        $query = new \MongoDB\Driver\Query(['_id' => $id], ['batchSize' => 1]);
        return $client->executeQuery('test.texts', $query)->toArray()[0]->text;
    }
};
