--TEST--
Time is linear in the waiters on a stream, a transaction, a Pool, a future and the output of a request
--EXTENSIONS--
pdo_sqlite
--SKIPIF--
<?php
require __DIR__ . '/../support/scale.php';
skip_under_instruments();
?>
--INI--
memory_limit=1G
--FILE--
<?php
use Phaenon\Concurrent\Pool;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/linear.php';
require __DIR__ . '/../support/request.php';

/** Runs `$waiter` in so many tasks, and `$release` when all of them wait. */
function queue(int $count, Closure $waiter, Closure $release): int
{
    $tasks = [...array_fill(0, $count, $waiter), $release];
    return count(array_filter(array_slice(together(...$tasks), 0, $count)));
}

growth('readers of a stream', 1200, function (int $count) {
    [$near, $far] = socket_pair();
    return queue($count, fn () => fgets($near), fn () => fwrite($far, str_repeat("\n", $count)));
});

growth('a transaction', 1200, function (int $count) {
    $pdo = new PDO('sqlite::memory:');
    $transaction = fn () => $pdo->beginTransaction() && (pause() ?? $pdo->commit());
    return queue($count, $transaction, fn () => null);
});

growth('a Pool', 1200, function (int $count) {
    $pool = new Pool(fn () => true, 2);
    return queue($count, fn () => $pool->use(fn () => pause() ?? true), fn () => null);
});

growth('a future', 1200, fn (int $count) => Scope::run(function () use ($count) {
    $future = Scope::spawn(fn () => pause() ?? pause() ?? true);
    return queue($count, fn () => $future->await(), fn () => null);
}));

growth('the output of a request', 1200, function (int $count) {
    $page = fn () => queue($count, fn () => print('.'), fn () => null);
    return strlen(together(fn () => serve($page, new Host(wait: pause(...))))[0]->out);
});
?>
--EXPECT--
readers of a stream: linear
a transaction: linear
a Pool: linear
a future: linear
the output of a request: linear
