<?php

namespace Phaenon\Tests\Random;

use Database;
use Server;

return new class () extends Sql {
    private Server $server;

    public function needs(): array
    {
        return ['extensions' => ['mysqli', 'pcntl'], 'programs' => ['mariadbd']];
    }

    public function start(): void
    {
        $this->server = Server::mariadb()->withLatency();
        parent::start();
    }

    public function close(mixed $handle, Step $step): void
    {
        $handle->link->close();
    }

    protected function lastError(Database $db): string
    {
        return $db->link->error;
    }

    protected function connect(): Database
    {
        return new \MysqliDatabase($this->server->mysqli());
    }

    protected function sleep(): string
    {
        return 'SLEEP';
    }
};
