<?php

namespace Phaenon\Tests\Random;

use Database;
use Server;

return new class () extends Sql {
    private Server $server;

    public function needs(): array
    {
        return ['extensions' => ['pgsql', 'pcntl'], 'programs' => ['initdb', 'postgres']];
    }

    public function start(): void
    {
        $this->server = Server::postgres()->withLatency();
        parent::start();
    }

    public function close(mixed $handle, Step $step): void
    {
        pg_close($handle->link);
    }

    public function audit(Step $step): void
    {
        parent::audit($step);
        // PHP keeps the latest connection, as the default one.
        pg_close($this->connect()->link);
    }

    protected function connect(): Database
    {
        return new \PgDatabase(pg_connect($this->server->conninfo(), PGSQL_CONNECT_FORCE_NEW));
    }

    protected function sleep(): string
    {
        return 'pg_sleep';
    }
};
