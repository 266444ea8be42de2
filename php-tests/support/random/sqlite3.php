<?php

namespace Phaenon\Tests\Random;

use SQLite3;

use function Phaenon\Tests\scratch_path;

// Connections to one file.
return new class () extends Kind {
    private string $path;

    public function needs(): array
    {
        return ['extensions' => ['sqlite3']];
    }

    public function start(): void
    {
        (new SQLite3($this->path = scratch_path()))->exec('PRAGMA journal_mode = WAL; CREATE TABLE t (v)');
    }

    public function open(Step $step): SQLite3
    {
        $db = new SQLite3($this->path);
        $db->enableExceptions(true);
        $db->busyTimeout(60_000);
        return $db;
    }

    public function actions(): array
    {
        $check = function (SQLite3 $db, Step $step): void {
            $found = $db->querySingle("SELECT v FROM t WHERE rowid = {$db->lastInsertRowID()}");
            $step->expect('the inserted row', $step->token, $found);
        };
        return [
            'insert' => function (SQLite3 $db, Step $step) use ($check): void {
                $db->exec("INSERT INTO t VALUES ('$step->token')");
                usleep($step->between(0, 1000));
                $check($db, $step);
            },
            'transaction' => function (SQLite3 $db, Step $step) use ($check): void {
                try {
                    $db->exec('BEGIN IMMEDIATE');
                    $db->prepare("INSERT INTO t VALUES ('$step->token')")->execute();
                    usleep($step->between(0, 3000));
                    $check($db, $step);
                } finally {
                    cleanUp(fn () => $db->exec('COMMIT'));
                }
            },
        ];
    }
};
