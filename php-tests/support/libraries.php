<?php

/**
 * What the tests of libraries share.
 *
 * With IN_TURN=1 in the environment, fan() and race() open no scope. That shows that a test expects what plain PHP
 * gives. DRIVER=pgsql chooses PostgreSQL even where MySQL can be used.
 */

use Phaenon\Concurrent\Scope;

require_once __DIR__ . '/plain.php';

error_reporting(E_ALL & ~E_DEPRECATED & ~E_USER_DEPRECATED);

/** A database behind 1 ms of latency, with three users and their orders, and a folder for compiled files. */
final class Site
{
    private function __construct(
        public readonly string $driver,
        public readonly string $host,
        public readonly int $port,
        public readonly string $name,
        public readonly string $directory,
    ) {
    }

    /** For SKIPIF sections. */
    public static function needs(string ...$libraries): void
    {
        $programs = self::driver() === 'mysql' ? ['mariadbd'] : ['initdb', 'postgres'];
        needs(['pcntl', 'curl', 'pdo_' . self::driver()], $programs, array_map(autoloader(...), $libraries));
    }

    /** Processes that start later find it with inherited(). */
    public static function start(?string $driver = null): self
    {
        $driver ??= self::driver();
        $relay = ($driver === 'mysql' ? Server::mariadb() : Server::postgres())->withLatency();
        $name = $driver === 'mysql' ? 'test' : 'postgres';
        $site = new self($driver, $relay->host, $relay->port, $name, $relay->directory);
        $id = 'id ' . ($driver === 'mysql' ? 'INT AUTO_INCREMENT' : 'SERIAL') . ' PRIMARY KEY';
        array_map($site->connect()->exec(...), [
            "CREATE TABLE users ($id, name VARCHAR(50), is_admin INT DEFAULT 0, credit INT DEFAULT 0)",
            "CREATE TABLE orders ($id, user_id INT, item VARCHAR(50))",
            "INSERT INTO users (name) VALUES ('ann'), ('bob'), ('cy')",
            "INSERT INTO orders (user_id, item) VALUES (1, 'axe'), (1, 'awl'), (2, 'bag'), (3, 'cup')",
        ]);
        putenv('SITE=' . serialize($site));
        return $site;
    }

    public static function inherited(): self
    {
        return unserialize(getenv('SITE'));
    }

    public function connect(): PDO
    {
        return new PDO("$this->driver:host=$this->host;port=$this->port;dbname=$this->name", 'test');
    }

    /** Asks on a connection of its own, so it sees only what has been committed. */
    public function column(string $sql): array
    {
        return $this->connect()->query($sql)->fetchAll(PDO::FETCH_COLUMN);
    }

    /** Removes the orders that have been committed since the start, and returns their items, sorted. */
    public function takeOrders(): array
    {
        $items = $this->column('SELECT item FROM orders WHERE id > 4 ORDER BY item');
        $this->connect()->exec('DELETE FROM orders WHERE id > 4');
        return $items;
    }

    /** Runs three tasks, whose answers are held back until they have asked on three connections. */
    public function overlap(Closure $task): array|string
    {
        touch("$this->directory/hold");
        return Scope::run(function () use ($task) {
            $results = Scope::spawn(fn () => Scope::map([0, 1, 2], $task));
            for ($until = time() + 10; count(glob("$this->directory/held.*")) < 3 && time() < $until;) {
                Scope::sleep(0.002);
            }
            $count = count(glob("$this->directory/held.*"));
            unlink("$this->directory/hold");
            $results = $results->await();
            array_map(unlink(...), glob("$this->directory/held.*"));
            return $count < 3 ? "only $count overlapped" : $results;
        });
    }

    public function sleepSql(float $seconds): string
    {
        return 'SELECT ' . ($this->driver === 'mysql' ? 'SLEEP' : 'pg_sleep') . "($seconds)";
    }

    private static function driver(): string
    {
        return getenv('DRIVER') ?: (extension_loaded('pdo_mysql') ? 'mysql' : 'pgsql');
    }
}

/** For SKIPIF sections of tests in which objects must count as a task's own. */
function needsOwnership(): void
{
    extension_loaded('xdebug') && die('skip Xdebug holds on to arguments, which then count as shared');
}

function autoloader(string $library): string
{
    return "$library/autoload.php";
}

function load(string ...$libraries): void
{
    foreach ($libraries as $library) {
        require_once autoloader($library);
    }
}

/** Runs a task for each item. A failure becomes that task's result. */
function fan(array $items, Closure $task): array
{
    $guarded = function ($item) use ($task) {
        try {
            return $task($item);
        } catch (Throwable $error) {
            return rtrim($error::class . ': ' . $error->getMessage(), ': ');
        }
    };
    return getenv('IN_TURN') ? array_map($guarded, $items) : Scope::map($items, $guarded, null);
}

function race(Closure ...$tasks): array
{
    return fan($tasks, fn ($task) => $task());
}

/** Waits, as a call to some other service would, and returns the value. */
function after(int $milliseconds, mixed $value = null): mixed
{
    usleep(1000 * $milliseconds);
    return $value;
}

/** Three tasks each get a URL that is answered only once all three have asked. */
function meeting(Server $origin, Closure $get): array|string
{
    static $count = 0;
    $group = 'group' . ++$count;
    $task = fn ($text) => $get($origin->url("/meet/$group/3/$text"));
    try {
        return Scope::run(fn () => Scope::map(['a', 'b', 'c'], $task), timeout: 10);
    } catch (Exception $error) {
        return 'did not overlap: ' . $error::class . ': ' . $error->getMessage();
    }
}

/** Collects the checker's reports of races while the code runs. */
function races(Closure $code): array
{
    $reports = [];
    set_error_handler(function (int $level, string $message) use (&$reports) {
        if ($level === E_WARNING && str_starts_with($message, 'Race: ')) {
            $reports[] = $message;
        }
    });
    try {
        $code();
    } finally {
        restore_error_handler();
    }
    return $reports;
}

/** Says whether the checker names the class and the property, or else what it does report. */
function flags(string $class, string $property, Closure $code): array|string
{
    $reports = races($code);
    $naming = array_filter($reports, fn ($text) => str_contains($text, $class) && str_contains($text, "\$$property"));
    return $naming ? 'flagged' : $reports;
}
