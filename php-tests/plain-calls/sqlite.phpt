--TEST--
SQLite's wait for a locked file lets its holder run
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['pdo_sqlite', 'sqlite3']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

use function Phaenon\Tests\scratch_path;

require __DIR__ . '/../support/plain.php';
require __DIR__ . '/../support/processes.php';

$kinds = [
    'PDO' => fn ($path, $seconds) => new PDO("sqlite:$path", options: [PDO::ATTR_TIMEOUT => $seconds]),
    'SQLite3' => fn ($path, $seconds) => [$db = new SQLite3($path), $db->busyTimeout(1000 * $seconds)][0],
];
foreach ($kinds as $name => $open) {
    [$one, $other] = [$open($path = scratch_path(), 30), $open($path, 30)];
    $one->exec('CREATE TABLE t (v)');
    $write = fn ($db, $value, $seconds = 0.02) => [
        $db->exec('BEGIN IMMEDIATE'), $db->exec("INSERT INTO t VALUES ($value)"), Scope::sleep($seconds),
        $db->exec('COMMIT'),
    ];
    together(fn () => $write($one, 1), fn () => $write($other, 2), fn () => $write($one, 3));
    together(fn () => $write($one, 4), fn () => Scope::atomic(fn () => $write($other, 5)));
    [, $late] = together(fn () => $write($one, 6, 0.5), fn () => underDeadline(fn () => $write($other, 0)));
    $write($other, 7);
    show($name, [$late, (new SQLite3($path))->querySingle('SELECT group_concat(v) FROM (SELECT v FROM t ORDER BY v)')]);
    $one->exec('BEGIN IMMEDIATE');
    show('its own timeout', likeNative(fn () => $open($path, 1)->exec('DELETE FROM t')));
    $one->exec('COMMIT');
}

show('status', Scope::map(['(8)', '(9), (9)'], function ($rows) use ($one) {
    $one->exec("INSERT INTO t VALUES $rows");
    Scope::sleep(0.01);
    return [$one->changes(), $one->querySingle("SELECT v FROM t WHERE rowid = {$one->lastInsertRowID()}")];
}));

$one->exec('BEGIN EXCLUSIVE');
$sharing = fn () => thrown(fn () => $kinds['PDO']("file:$path?cache=shared", 1)->exec('DELETE FROM t'));
show('a shared cache', together($sharing, $sharing));
?>
--EXPECTF--
PDO: ["timed out","1,2,3,4,5,6,7"]
its own timeout: native, cooperates
SQLite3: ["timed out","1,2,3,4,5,6,7"]
its own timeout: native, cooperates
status: [[1,8],[2,9]]
a shared cache: ["PDOException","PDOException"]
