<?php

namespace Phaenon\Tests\Random;

use Predis\Client;

return new class () extends RedisClient {
    public function needs(): array
    {
        return ['extensions' => ['pcntl'], 'programs' => ['redis-server'], 'libraries' => ['Predis/autoload.php']];
    }

    public function open(Step $step): Client
    {
        require_once 'Predis/autoload.php';
        $redis = new Client($this->server->url('?database=' . self::DATABASE, 'tcp'));
        $redis->connect();
        return $redis;
    }

    protected function raw(object $redis, string ...$command): mixed
    {
        return $redis->executeRaw($command);
    }
};
