--TEST--
Time is linear in the waiters on a file lock, and in the connections that one task opens
--EXTENSIONS--
pdo_sqlite
--SKIPIF--
<?php
require __DIR__ . '/../support/scale.php';
skip_under_instruments();
(int) shell_exec('ulimit -n') > 8200 or die('skip needs 8,200 descriptors');
?>
--INI--
memory_limit=1G
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/linear.php';

$path = tempnam(sys_get_temp_dir(), 'phaenon-');
growth('a file lock', 400, fn (int $count) => array_sum(Scope::map(range(1, $count), function () use ($path) {
    $isLocked = flock($file = fopen($path, 'c'), LOCK_EX);
    Scope::sleep(0);
    return (int) ($isLocked && fclose($file));
})));
unlink($path);

/** One task opens and uses so many connections, and never waits. */
function opening(Closure $open): Closure
{
    return fn (int $count) => count(Scope::map([$count], fn () => array_map($open, range(1, $count)))[0]);
}

growth('sockets', 400, opening(function () {
    $ends = socket_pair();
    return fwrite($ends[0], '?') ? $ends : null;
}));
growth('databases', 800, opening(fn () => ($pdo = new PDO('sqlite::memory:'))->beginTransaction() ? $pdo : null));
?>
--EXPECT--
a file lock: linear
sockets: linear
databases: linear
