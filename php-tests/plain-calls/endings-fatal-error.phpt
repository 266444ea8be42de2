--TEST--
A fatal error gives back what waiting calls had: a semaphore, a file's lock, a FIFO, and half a mail
--SKIPIF--
<?php
require __DIR__ . '/../support/plain.php';
needs(['sysvsem', 'pdo_sqlite', 'sqlite3', 'posix']);
?>
--FILE--
<?php
use function Phaenon\Tests\{run_script, scratch_path};

require __DIR__ . '/../support/faults.php';

function dies(string $label, string $before, string $wait, string $afterwards, string ...$options): void
{
    putenv('SCRATCH=' . scratch_path());
    echo "$label: ", run_script("
        \$path = getenv('SCRATCH');
        $before;
        register_shutdown_function(fn () => print(json_encode($afterwards) . ' '));
        Scope::map([fn () => $wait, fn () => [Scope::sleep(0.1), eval('class A {} class A {}')]], fn (\$it) => \$it());
    ", '-d', 'display_errors=0', '-d', 'log_errors=0', ...$options);
}

dies(
    'semaphore',
    'sem_acquire($semaphore = sem_get(0x7e000000 | getmypid()))',
    'sem_acquire($semaphore)',
    '[sem_release($semaphore), usleep(400_000), sem_acquire($semaphore, true), sem_remove($semaphore)][2]',
);
foreach (['PDO' => 'new \PDO("sqlite:$path")', 'SQLite3' => 'new \SQLite3($path)'] as $name => $open) {
    dies(
        $name,
        "\$db = $open; \$db->exec('PRAGMA busy_timeout = 9000; CREATE TABLE t (v); INSERT INTO t VALUES (1), (2)');"
            . '($rows = (new \PDO("sqlite:$path"))->query("SELECT * FROM t"))->fetch()',
        '$db->exec("INSERT INTO t VALUES (3)")',
        '(new \SQLite3($path))->querySingle("SELECT count(*) FROM t")',
    );
}
dies(
    'FIFO',
    'posix_mkfifo($path, 0600)',
    'fopen($path, "r")',
    'in_array($path, array_map(fn ($link) => @readlink($link), glob("/proc/self/fd/*")))',
);
$sendmail = ['-d', 'sendmail_path="sleep 5; cat >$SCRATCH"'];
dies('mail', '', 'mail("ann@example.test", "", str_repeat("line\n", 99_000))', 'children()', ...$sendmail);
?>
--EXPECT--
semaphore: true [exit 255]
PDO: 2 [exit 255]
SQLite3: 2 [exit 255]
FIFO: false [exit 255]
mail: [] [exit 255]
