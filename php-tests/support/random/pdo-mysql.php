<?php

namespace Phaenon\Tests\Random;

use Database;
use Server;

return new class () extends PdoSql {
    private Server $server;

    public function needs(): array
    {
        return ['extensions' => ['pdo_mysql', 'pcntl'], 'programs' => ['mariadbd']];
    }

    public function start(): void
    {
        $this->server = Server::mariadb()->withLatency();
        parent::start();
    }

    protected function connect(): Database
    {
        return new \PdoDatabase($this->server->pdo());
    }

    protected function sleep(): string
    {
        return 'SLEEP';
    }
};
