<?php

namespace Phaenon\Tests\Random;

use Database;
use Server;

return new class () extends PdoSql {
    private Server $server;

    public function needs(): array
    {
        return ['extensions' => ['pdo_pgsql', 'pcntl'], 'programs' => ['initdb', 'postgres']];
    }

    public function start(): void
    {
        $this->server = Server::postgres()->withLatency();
        parent::start();
    }

    protected function connect(): Database
    {
        return new \PdoDatabase($this->server->pdo());
    }

    protected function sleep(): string
    {
        return 'pg_sleep';
    }
};
