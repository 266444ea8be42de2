<?php

/** One set of rules for every SQL driver, over a thin adapter for each. */

use Phaenon\Concurrent\Pool;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/plain.php';

abstract class Database
{
    /** Runs a statement and returns its first column. It throws if the statement fails. */
    abstract public function query(string $sql): array;

    /** Runs a statement that is prepared on the server, and returns the object whose destruction frees it. */
    abstract public function prepared(): object;

    abstract public function transaction(string $step): void;

    abstract public function insert(string $name): Closure;
}

final class PdoDatabase extends Database
{
    public function __construct(public PDO $pdo)
    {
        $pdo->setAttribute(PDO::ATTR_EMULATE_PREPARES, false);
    }

    public function query(string $sql): array
    {
        $statement = $this->pdo->query($sql);
        return $statement->columnCount() ? $statement->fetchAll(PDO::FETCH_COLUMN) : [];
    }

    public function prepared(): object
    {
        $statement = $this->pdo->prepare('SELECT 1');
        $statement->execute();
        return $statement;
    }

    public function transaction(string $step): void
    {
        $this->pdo->{$step === 'begin' ? 'beginTransaction' : $step}();
    }

    public function insert(string $name): Closure
    {
        $this->pdo->prepare('INSERT INTO people (name) VALUES (?)')->execute([$name]);
        return fn () => $this->pdo->lastInsertId();
    }
}

final class MysqliDatabase extends Database
{
    public function __construct(public mysqli $link)
    {
    }

    public function query(string $sql): array
    {
        $result = mysqli_query($this->link, $sql);
        return $result === true ? [] : array_column($result->fetch_all(), 0);
    }

    public function prepared(): object
    {
        return $this->link->prepare('SELECT 1');
    }

    public function transaction(string $step): void
    {
        $this->link->{$step === 'begin' ? 'begin_transaction' : $step}();
    }

    public function insert(string $name): Closure
    {
        $this->link->execute_query('INSERT INTO people (name) VALUES (?)', [$name]);
        return fn () => $this->link->insert_id;
    }
}

final class PgDatabase extends Database
{
    public function __construct(public PgSql\Connection $link)
    {
    }

    public function query(string $sql): array
    {
        $result = @pg_query($this->link, $sql) ?: throw new RuntimeException(pg_last_error($this->link));
        return array_column(pg_fetch_all($result, PGSQL_NUM), 0);
    }

    public function prepared(): object
    {
        return pg_query_params($this->link, 'SELECT 1', []);
    }

    public function transaction(string $step): void
    {
        $this->query($step);
    }

    public function insert(string $name): Closure
    {
        $result = pg_query_params($this->link, 'INSERT INTO people (name) VALUES ($1) RETURNING id', [$name]);
        return fn () => pg_fetch_result($result, 0, 0);
    }
}

function fails(Closure $call): bool
{
    $thrown = thrown($call);
    return in_array($thrown, [PDOException::class, mysqli_sql_exception::class, RuntimeException::class], true);
}

/** Prints only the rules that are broken, then kills the server. */
function checkRules(Server $server, Closure $connect, string $sleep): void
{
    $db = $connect();
    $db->query('CREATE TABLE people (id SERIAL PRIMARY KEY, name TEXT)');
    $slow = fn ($text, $seconds = 0.03) => "SELECT '$text' FROM (SELECT $sleep($seconds)) AS pause";
    $names = fn () => $db->query('SELECT name FROM people ORDER BY id');

    rule('rows', likeNative(fn () => $connect()->query($slow('é'))), 'native, cooperates');
    rule('errors', explode(',', likeNative(fn () => $db->query('SELECT * FROM nowhere')))[0], 'native');
    checkSharing($db, $slow);
    checkTransactions($db, $slow, $names);

    // The first task can only finish if the second one commits while it waits.
    $db->transaction('begin');
    $db->query("UPDATE people SET name = 'locked'");
    together(fn () => $connect()->query('DELETE FROM people'), function () use ($db, $slow) {
        $db->query($slow(''));
        $db->transaction('commit');
    });
    rule('overlap', $names(), []);

    $victim = $connect();
    $statement = $victim->prepared();
    rule('deadline', underDeadline(fn () => $victim->query($slow('stale', 30))), 'timed out');
    rule('closed after an interruption', fails(fn () => $victim->query($slow('fresh'))), true);
    rule('closed in a task too', together(fn () => fails(fn () => $victim->query($slow('fresh')))), [true]);

    $waiter = together(
        fn () => $db->query($slow('first', 0.6)),
        fn () => underDeadline(fn () => $db->insert('never sent')),
    );
    rule('cancelled while waiting for a turn', [$waiter, $names()], [[['first'], 'timed out'], []]);

    $cleanUp = underDeadline(function () use ($db, $slow) {
        $db->transaction('begin');
        try {
            $db->insert('undone');
            sleep(30);
        } finally {
            $db->query($slow(''));
            $db->transaction('rollback');
        }
    });
    rule('clean-up after an interruption', [$cleanUp, $names()], ['timed out', []]);

    $opened = 0;
    $pool = new Pool(function () use ($connect, &$opened) {
        $opened++;
        return $connect();
    }, 1);
    $pool->use(fn ($db) => underDeadline(fn () => $db->query($slow('stale', 30))));
    rule('pool after an interruption', [$pool->use(fn ($db) => $db->query($slow('new'))), $opened], [['new'], 2]);
    together(fn () => $pool->use(fn ($db) => [$db->transaction('begin'), $db->insert('left open')][0]));
    $seen = $pool->use(fn ($db) => $db->query('SELECT name FROM people'));
    rule('pool after an open transaction', [$seen, $opened], [[], 3]);

    $ask = fn () => fails(fn () => $db->query($slow('lost', 30)));
    rule('killed server', together($ask, $ask, fn () => [usleep(50_000), $server->kill()][0]), [true, true, null]);
    rule('refused', str_starts_with(likeNative($connect), 'native'), true);
    echo "checked\n";
}

function checkSharing(Database $db, Closure $slow): void
{
    $askTwice = fn ($name) => [...$db->query($slow($name)), ...$db->query($slow($name))];
    $answers = Scope::map(['a', 'b', 'c', 'd'], $askTwice);
    rule('own answers', $answers, [['a', 'a'], ['b', 'b'], ['c', 'c'], ['d', 'd']]);

    foreach (['at once' => fn () => 0, 'after a wait' => fn () => Scope::sleep(0.05)] as $when => $pause) {
        $found = Scope::map(['a', 'b', 'c'], function ($name) use ($db, $pause) {
            $id = $db->insert($name);
            $pause();
            return $db->query("SELECT name FROM people WHERE id = {$id()}")[0] ?? null;
        });
        rule("own insert id $when", $found, ['a', 'b', 'c']);
    }

    $statement = $db->prepared();
    $watch = WeakReference::create($statement);
    [$rows] = together(fn () => $db->query($slow('intact')), function () use (&$statement) {
        $statement = null;
    });
    rule('statement freed under a sibling', [$rows, $watch->get()], [['intact'], null]);
    $db->query('DELETE FROM people');
}

function checkTransactions(Database $db, Closure $slow, Closure $names): void
{
    $undone = function () use ($db) {
        $db->transaction('begin');
        Scope::map(['child', 'child'], $db->insert(...));
        Scope::spawn(fn () => $db->insert('spawned'))->await();
        Scope::sleep(0.05);
        $seen = $db->query("SELECT name FROM people WHERE name <> 'sibling' ORDER BY id");
        $db->transaction('rollback');
        return $seen;
    };
    [$first, , $second] = together($undone, fn () => $db->insert('sibling'), $undone);
    rule('children enter a transaction', [$first, $second], array_fill(0, 2, ['child', 'child', 'spawned']));
    rule('siblings stay out', $names(), ['sibling']);

    together(function () use ($db, $slow) {
        $db->query($slow(''));
        $db->transaction('begin');
        Scope::sleep(0.05);
        $db->transaction('rollback');
    }, fn () => $db->insert('queued'));
    rule('a sibling that queued earlier stays out', $names(), ['sibling', 'queued']);

    $db->transaction('begin');
    Scope::map(['outer', 'outer'], fn ($name) => [$db->insert($name), Scope::sleep(0.01)]);
    $db->transaction('rollback');
    rule('a transaction around the scope', $names(), ['sibling', 'queued']);

    together(fn () => $db->transaction('begin'), fn () => $db->transaction('rollback'));
}

/**
 * Ends a script in each abrupt way while one task waits for an answer and another for its turn.
 * `$open` is the code that connects. A shutdown function then tries that connection and a new one.
 */
function checkEndings(string $open, string $sleep): void
{
    require_once __DIR__ . '/faults.php';
    $script = <<<'PHP'
        require %s;
        $db = ($open = fn () => %s)();
        $statement = $db->prepared();
        register_shutdown_function(function () use ($db, $open) {
            $ask = fn ($db) => \fails(fn () => print(json_encode($db->query("SELECT 'fresh'")))) && print('closed');
            \together(fn () => [$ask($db), print(' '), $ask($open()), print(' ')]);
        });
        \together(
            fn () => $db->query("SELECT 'stale' FROM (SELECT %s(30)) AS pause"),
            fn () => print(json_encode($db->query("SELECT 'queued'"))),
            function () use (&$statement) {
                $statement = null;
                usleep(20_000);
                %s;
            },
        );
        PHP;
    $endings = [
        'exit' => 'exit(3)',
        'fatal error' => 'eval("function strlen() {}")',
    ];
    foreach ($endings as $name => $ending) {
        $code = sprintf($script, var_export(__FILE__, true), $open, $sleep, $ending);
        show($name, trim(preg_replace('/Fatal error: Cannot redeclare.*/', '', Phaenon\Tests\run_script($code))));
    }
}
