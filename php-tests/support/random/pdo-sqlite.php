<?php

namespace Phaenon\Tests\Random;

use Database;

// All programs share one connection, as a second one would wait for SQLite's lock on the whole database.
return new class () extends PdoSql {
    protected const TABLE = 'CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT)';

    private ?Database $db = null;

    public function needs(): array
    {
        return ['extensions' => ['pdo_sqlite']];
    }

    public function mostHandles(): int
    {
        return 1;
    }

    protected function connect(): Database
    {
        return $this->db ??= new \PdoDatabase(new \PDO('sqlite::memory:'));
    }

    protected function sleep(): ?string
    {
        return null;
    }
};
