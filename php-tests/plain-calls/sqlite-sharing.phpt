--TEST--
A waiting SQLite call keeps its bound strings, and connections with a shared cache do not hang
--SKIPIF--
<?php
require __DIR__ . '/../support/plain.php';
needs(['pdo_sqlite', 'sqlite3']);
?>
--FILE--
<?php
use function Phaenon\Tests\{run_script, scratch_path};

require __DIR__ . '/../support/plain.php';
require __DIR__ . '/../support/processes.php';

putenv('DATABASE=' . $path = scratch_path());
[$db, $other] = [new PDO("sqlite:$path"), new PDO("sqlite:$path")];
$db->exec('CREATE TABLE t (v)');
$insert = $db->prepare('INSERT INTO t VALUES (?)');
$insert->bindParam(1, $text);
$replace = function () use (&$text, $other) {
    usleep(20_000);
    $text = str_repeat('B', strlen($text) + strlen($text = ''));
    $other->exec('COMMIT');
};
$text = str_repeat('A', 200 + $argc);
$other->exec('BEGIN IMMEDIATE');
together($insert->execute(...), $replace);
$text = str_repeat('A', 200 + $argc);
together(fn () => [$other->exec('BEGIN IMMEDIATE'), $replace()], $insert->execute(...));
show('stored', $db->query('SELECT DISTINCT substr(v, 50, 3) FROM t')->fetchAll(PDO::FETCH_COLUMN));

$other->exec('BEGIN IMMEDIATE');
$ways = [
    '($db = new \PDO("sqlite::memory:"))->exec("ATTACH \'file:$path?cache=shared\' AS other")',
    '$db = new \PDO("sqlite:$path", null, null, [1000 => SQLITE3_OPEN_READWRITE | 0x20000])',
    '$db = new \SQLite3($path, SQLITE3_OPEN_READWRITE | 0x20000)',
];
foreach ($ways as $way) {
    echo run_script("
        \$path = getenv('DATABASE');
        \$open = fn () => [$way, \$db->exec('PRAGMA busy_timeout = 100'), \$db][2];
        Scope::settle([\$open(), \$open()], fn (\$db) => @\$db->exec('INSERT INTO t VALUES (1)'));
    ");
}
?>
--EXPECT--
stored: ["AAA"]
[exit 0]
[exit 0]
[exit 0]
