<?php

declare(strict_types=1);

namespace Phaenon\WordPress;

use Phaenon\Concurrent\Atomic;
use Phaenon\Internal\Tasks;

/**
 * A `$wpdb` that sends the plain reads of tasks over further connections.
 *
 * All else takes turns on the main one, and so does a read again if a sibling has changed its tables meanwhile.
 */
final class Database extends \wpdb
{
    private const FOUND_ROWS = 'SELECT FOUND_ROWS()';

    private readonly Session $session;

    private ?Readers $readers = null;

    private bool $isConnecting = false;

    private bool $isSeparated = false;

    /** @var ?array{sql: string, found: ?array} The task's last statement, unless the main connection has run it. */
    private ?array $lastRead = null;

    /** The id of the task, if it has written. */
    private int $writer = 0;

    public function __construct(mixed $dbuser, #[\SensitiveParameter] mixed $dbpassword, mixed $dbname, mixed $dbhost)
    {
        $this->session = new Session();
        parent::__construct($dbuser, $dbpassword, $dbname, $dbhost);
    }

    /** Whoever has the link can do anything with it. */
    public function __get(mixed $name): mixed
    {
        $name === 'dbh' && $this->session->noteOwnState();
        return parent::__get($name);
    }

    public function __set(mixed $name, mixed $value): void
    {
        \in_array($name, ['dbh', 'dbname'], true) && $this->session->noteOwnState();
        parent::__set($name, $value);
    }

    public function query(mixed $query): mixed
    {
        if (Tasks::id() === 0 || !$this->ready || !\is_string($query)) {
            return $this->queryInTurn($query);
        }
        if (!$this->isSeparated) {
            Tasks::separate($this, ['lastRead', 'writer'], $this->isSeparated = true);
        }
        if ($query === self::FOUND_ROWS && isset($this->lastRead['found'])) {
            return $this->answerFoundRows() ?? $this->queryInTurn($query);
        }
        $mayOverlap = $this->session->isPlain() && (new Statement($query))->isRead() && Callers::mayOverlap();
        return ($mayOverlap ? $this->readElsewhere($query) : null) ?? $this->queryInTurn($query);
    }

    #[Atomic]
    public function db_connect(mixed $allow_bail = true): mixed
    {
        [$this->isConnecting, $this->readers] = [true, null];
        $this->session->noteNewConnection();
        try {
            return parent::db_connect($allow_bail);
        } finally {
            $this->isConnecting = false;
        }
    }

    #[Atomic]
    public function check_connection(mixed $allow_bail = true): mixed
    {
        return parent::check_connection($allow_bail);
    }

    #[Atomic]
    public function set_charset(mixed $dbh, mixed $charset = null, mixed $collate = null): void
    {
        $this->isConnecting || $this->session->noteOwnState();
        parent::set_charset($dbh, $charset, $collate);
    }

    #[Atomic]
    public function set_sql_mode(mixed $modes = []): void
    {
        $this->isConnecting || $this->session->noteOwnState();
        parent::set_sql_mode($modes);
    }

    #[Atomic]
    public function select(mixed $db, mixed $dbh = null): void
    {
        $this->isConnecting || $this->session->noteOwnState();
        parent::select($db, $dbh);
    }

    #[Atomic]
    public function close(): mixed
    {
        $this->readers = null;
        return parent::close();
    }

    /** Leaves out the calls within the drop-in, as the parent does its own. */
    public function get_caller(): string
    {
        /** @var list<string> $calls */
        $calls = \wp_debug_backtrace_summary(\wpdb::class, 0, false);
        $ours = '/^Phaenon.(?:WordPress.|Concurrent.(?:Pool|Semaphore)|Internal.(?:Pool|Scopes::withPermit))/';
        return \implode(', ', \array_reverse(\preg_grep($ours, $calls, \PREG_GREP_INVERT) ?: []));
    }

    #[Atomic]
    private function queryInTurn(mixed $query): mixed
    {
        if ($this->readers && \is_string($query) && $this->ready) {
            $statement = new Statement($query);
            $statement->locksTables() && $this->readers->finish();
            $this->lastRead && $statement->looksBack() && $this->askUnseen($this->lastRead['sql']);
        }
        [$this->lastRead, $clock, $outcome] = [null, $this->session->clock, false];
        try {
            return $outcome = parent::query($query);
        } finally {
            // As the filters have left it.
            \is_string($this->last_query) && $this->session->note(new Statement($this->last_query), $outcome !== false);
            $this->writer = $this->session->clock > $clock ? Tasks::id() : $this->writer;
        }
    }

    /** Returns the number of rows, or null if the main connection must answer. */
    private function readElsewhere(string $query): ?int
    {
        if (!($this->readers ?? $this->makeReaders())) {
            return null;
        }
        $insertId = $this->writer === Tasks::id() ? $this->askUnseen('SELECT LAST_INSERT_ID()') : null;
        [$clock, $mustCheck, $this->check_current_query] = [$this->session->clock, $this->check_current_query, true];
        $answer = $this->readers?->read($query, fn (string $sql): bool => (new Statement($sql))->isRead()
            && (!$mustCheck || $this->check_ascii($sql) || $this->strip_invalid_text_from_query($sql) === $sql));
        if ($insertId !== null && $this->session->clock > $clock) {
            $this->askUnseen("SELECT LAST_INSERT_ID($insertId)");
        }
        if (!$answer || $this->session->hasOutdated(new Statement($answer['last_query']), $clock)) {
            $this->check_current_query = $mustCheck;
            return null;
        }
        $this->adopt($answer['last_query'], $answer['last_result'], $answer['found']);
        [$this->result, $this->time_start] = [$answer['result'], $answer['time_start']];
        foreach ($answer['queries'] as $entry) {
            $this->queries[] = $entry;
        }
        return $this->num_rows;
    }

    private function answerFoundRows(): ?int
    {
        // @mago-expect analysis:invalid-destructuring-source,possibly-null-array-access (the caller has checked)
        [$row, $columns] = $this->lastRead['found'];
        if (\apply_filters('query', self::FOUND_ROWS) !== self::FOUND_ROWS) {
            return null;
        }
        $this->adopt(self::FOUND_ROWS, [(object) $row], null);
        [$this->col_info, $this->check_current_query] = [$columns, true];
        if (\defined('SAVEQUERIES') && \constant('SAVEQUERIES')) {
            $this->log_query(self::FOUND_ROWS, 0.0, $this->get_caller(), \microtime(true), []);
        }
        return $this->num_rows;
    }

    /**
     * @param list<\stdClass> $rows
     * @param ?array{array<string, string>, list<object>} $found
     */
    private function adopt(string $sql, array $rows, ?array $found): void
    {
        $this->flush();
        [$this->last_query, $this->last_result, $this->num_rows] = [$sql, $rows, \count($rows)];
        [$this->func_call, $this->lastRead] = ["\$db->query(\"$sql\")", \compact('sql', 'found')];
        $this->num_queries++;
    }

    private function makeReaders(): ?Readers
    {
        $mode = $this->askUnseen('SELECT @@SESSION.sql_mode');
        // Where a string ends must be known, to tell what a statement does.
        $isLegible = !\str_contains($mode ?? '', 'NO_BACKSLASH_ESCAPES');
        $isLegible || $this->session->noteOwnState();
        return $this->readers = $mode !== null && $isLegible ? new Readers($this, $mode) : null;
    }

    /** Asks the main connection without filters or a record, and returns the first value. */
    #[Atomic]
    private function askUnseen(string $sql): ?string
    {
        $result = $this->dbh instanceof \mysqli ? @$this->dbh->query($sql) : false;
        return $result instanceof \mysqli_result ? $result->fetch_row()[0] ?? null : null;
    }
}
