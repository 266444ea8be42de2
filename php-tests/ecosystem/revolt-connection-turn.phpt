--TEST--
A task that amp or Revolt suspends gives up its turn on a connection
--SKIPIF--
<?php
require __DIR__ . '/../support/peers.php';
require __DIR__ . '/../support/servers.php';
skip_without(Revolt\EventLoop::class);
needs(['pdo_pgsql', 'pcntl'], ['initdb', 'postgres']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/peers.php';
require __DIR__ . '/../support/plain.php';

$server = Server::postgres()->withLatency();
$pdo = $server->pdo();
$select = fn (int $number) => $pdo->query("SELECT $number")->fetchColumn();

// The second task asks only once the first has its turn, and the first then waits for the second.
$sum = fn (Closure $wait) => Scope::run(function () use ($select, $wait) {
    $first = Scope::spawn(function () use ($select, $wait, &$second) {
        return $select(1) + $wait($second);
    });
    $second = Scope::spawn(fn () => $select(2));
    return Scope::all([$first])[0];
}, timeout: 20);

under_each_driver(function () use ($sum) {
    show('await', $sum(fn (Amp\Future $future) => $future->await()));
    show('suspension', $sum(function (Amp\Future $future) {
        $suspension = Revolt\EventLoop::getSuspension();
        $future->map($suspension->resume(...));
        return $suspension->suspend();
    }));
});
?>
--EXPECT--
await: 3
suspension: 3
