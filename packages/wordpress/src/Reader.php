<?php

declare(strict_types=1);

namespace Phaenon\WordPress;

use Phaenon\Internal\Tasks;

/** @internal A further connection. It reports and retries nothing: what fails here goes to the main connection. */
final class Reader extends \wpdb
{
    /** @var ?\Closure(string): bool */
    private ?\Closure $accepts = null;

    public function __construct(private readonly \wpdb $main, private readonly string $sqlMode)
    {
        Tasks::separate($this, ['last_query'], true);
        parent::__construct($main->dbuser, $main->dbpassword, $main->dbname, $main->dbhost);
    }

    /**
     * @param \Closure(string): bool $accepts Judges the statement as the filters have left it.
     * @return ?array<string, mixed> Its properties, and `found`: the row and columns of `FOUND_ROWS()`.
     */
    public function read(string $sql, \Closure $accepts): ?array
    {
        [$this->accepts, $this->check_current_query, $this->queries] = [$accepts, true, []];
        try {
            if ($this->query($sql) === false) {
                return null;
            }
            $found = null;
            if ((new Statement($this->last_query))->countsRows()) {
                $count = $this->dbh->query('SELECT FOUND_ROWS()') ?: throw new \mysqli_sql_exception();
                $found = [$count->fetch_assoc(), $count->fetch_fields()];
            }
            $names = ['result', 'last_query', 'last_result', 'time_start', 'queries'];
            return \array_combine($names, \array_map(fn (string $name): mixed => $this->$name, $names))
                + ['found' => $found];
        } finally {
            $this->accepts = $this->result = $this->last_result = null;
        }
    }

    public function db_connect(mixed $allow_bail = true): bool
    {
        return parent::db_connect(false);
    }

    public function init_charset(): void
    {
        [$this->charset, $this->collate] = [$this->main->charset, $this->main->collate];
    }

    /** Plugins filter the modes, but only once the main connection has its own. */
    public function set_sql_mode(mixed $modes = []): void
    {
        if (!$this->dbh->query("SET SESSION sql_mode = '$this->sqlMode'")) {
            $this->ready = false;
        }
    }

    public function select(mixed $db, mixed $dbh = null): void
    {
        if (!$this->dbh->select_db($db)) {
            $this->ready = false;
        }
    }

    public function check_connection(mixed $allow_bail = true): bool
    {
        return false;
    }

    public function print_error(mixed $str = ''): bool
    {
        return false;
    }

    /** The parent's would add a filter for each connection. */
    public function placeholder_escape(): string
    {
        return $this->main->placeholder_escape();
    }

    public function get_caller(): string
    {
        return $this->main->get_caller();
    }

    /** `query()` sends only a statement that passes this or the next. */
    protected function check_ascii(mixed $text): bool
    {
        // @mago-expect analysis:invalid-callable (`read()` has set it)
        return ($this->accepts)($text);
    }

    protected function strip_invalid_text_from_query(mixed $query): string
    {
        return '';
    }
}
