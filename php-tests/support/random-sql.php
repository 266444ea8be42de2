<?php

namespace Phaenon\Tests\Random;

use Database;
use Phaenon\Concurrent\Scope;
use Throwable;

/** What the SQL drivers have in common. Each row that is written is noted, and looked for when the program is over. */
abstract class Sql extends Kind
{
    protected const TABLE = 'CREATE TABLE people (id SERIAL PRIMARY KEY, name VARCHAR(20))';

    /** @var array<string, ?bool> whether each row must be there; null if its statement or commit was cut short */
    private array $rows = [];
    /** @var array<string, int> */
    private array $ids = [];

    abstract protected function connect(): Database;

    /** The SQL function that waits, if there is one. */
    abstract protected function sleep(): ?string;

    /** The message of the task's last statement, if the driver keeps it for each task. */
    protected function lastError(Database $db): ?string
    {
        return null;
    }

    public function start(): void
    {
        $db = $this->connect();
        $db->query(static::TABLE);
        $db->query('CREATE INDEX names ON people (name)');
    }

    public function open(Step $step): Database
    {
        return $this->connect();
    }

    public function actions(): array
    {
        return [
            'query' => $this->query(...),
            'insert' => $this->insert(...),
            'error' => $this->error(...),
            'transaction' => $this->transaction(...),
            'statement' => function (Database $db, Step $step): void {
                $statement = $db->prepared();
                $step->meanwhile();
                $step->pick(true, false) && abandon($statement);
            },
        ];
    }

    public function audit(Step $step): void
    {
        $db = $this->connect();
        // A statement that was cut short may still run on the server, at any time, so its row is not looked at.
        $this->rows = array_filter($this->rows, is_bool(...));
        $ours = "FROM people WHERE name IN ('" . implode("', '", array_keys($this->rows)) . "')";
        [$ids, $found] = [$db->query("SELECT id $ours ORDER BY id"), []];
        foreach ($db->query("SELECT name $ours ORDER BY id") as $index => $name) {
            $found[$name][] = (int) $ids[$index];
        }
        foreach ($this->rows as $name => $isThere) {
            $step->expect("copies of row $name", (int) $isThere, count($found[$name] ?? []));
            if ($isThere && isset($this->ids[$name], $found[$name])) {
                $step->expect("insert id of $name", $found[$name][0], $this->ids[$name]);
            }
        }
        $this->rows = $this->ids = [];
    }

    private function query(Database $db, Step $step): void
    {
        // The longest outlasts the 20 ms for which a cancelled call still waits for its answer.
        $seconds = $this->sleep() ? $step->pick(0, 0, 0, 0, 0.002, 0.03) : 0;
        $text = str_repeat($step->token, $step->pick(1, 1, 1, 5000));
        $pause = $seconds ? " FROM (SELECT {$this->sleep()}($seconds)) AS pause" : '';
        $step->expect('answer', [$text], $db->query("SELECT '$text' AS answer$pause"));
    }

    private function insert(Database $db, Step $step): void
    {
        $this->rows[$step->token] = null;
        $id = $db->insert($step->token);
        $this->rows[$step->token] = true;
        $step->pick(true, false) && $this->inAnotherTask($step);
        $this->ids[$step->token] = (int) $id();
    }

    private function error(Database $db, Step $step): void
    {
        try {
            $step->expect('a missing table', 'an error', $db->query("SELECT * FROM $step->token"));
        } catch (\RuntimeException $error) {
            if (!str_contains($error->getMessage(), $step->token)) {
                $step->expect("another's error", 0, preg_match('/\bt[0-9a-f]{15}\b/', $error->getMessage()));
                throw $error;
            }
            $this->inAnotherTask($step);
            $message = $this->lastError($db) ?? $step->token;
            $step->expect("last error, $message", true, str_contains($message, $step->token));
        }
    }

    /** A collection in this task might free a statement, and so reset the task's status as it does natively. */
    private function inAnotherTask(Step $step): void
    {
        \together($step->meanwhile);
    }

    private function transaction(Database $db, Step $step): void
    {
        $names = array_map(fn (int $n): string => "$step->token$n", range(0, $step->between(0, 2)));
        $note = fn (?bool $isThere) => $this->rows = array_fill_keys($names, $isThere) + $this->rows;
        $insert = fn (string $name) => $this->ids[$name] = (int) $db->insert($name)();
        $note(false);
        $db->transaction('begin');
        try {
            $insert($names[0]);
            Scope::map(array_slice($names, 1), $insert);
            $step->meanwhile();
            $commits = $step->pick(true, false);
            $note($commits ? null : false);
            $db->transaction($commits ? 'commit' : 'rollback');
            $note($commits);
        } catch (Throwable $error) {
            cleanUp(fn () => $db->transaction('rollback'));
            throw $error;
        }
    }
}

abstract class PdoSql extends Sql
{
    protected function lastError(Database $db): string
    {
        return (string) $db->pdo->errorInfo()[2];
    }
}
