<?php

namespace Phaenon\Tests\Random;

use Redis;

return new class () extends RedisClient {
    public function __construct(private \WeakMap $closed = new \WeakMap())
    {
    }

    public function needs(): array
    {
        return ['extensions' => ['redis', 'pcntl'], 'programs' => ['redis-server']];
    }

    public function open(Step $step): Redis
    {
        $redis = $this->server->phpredis();
        $redis->select(self::DATABASE);
        return $redis;
    }

    public function actions(): array
    {
        return parent::actions() + ['pipeline' => function (Redis $redis, Step $step): void {
            $texts = ["{$step->token}a", "{$step->token}b"];
            $answers = $redis->pipeline()->echo($texts[0])->echo($texts[1])->exec();
            $step->expect('pipeline', $texts, self::answer($answers));
        }];
    }

    public function close(mixed $handle, Step $step): void
    {
        $this->closed[$handle] = true;
        $handle->close();
    }

    /** Natively too, some versions then connect again to database 0. */
    protected function wasClosed(object $redis): bool
    {
        return isset($this->closed[$redis]);
    }

    protected function raw(object $redis, string ...$command): mixed
    {
        return $redis->rawCommand(...$command);
    }
};
