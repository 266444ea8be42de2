--TEST--
An autoloader that throws for a class that it does not know hides none of the extension's
--FILE--
<?php
use Phaenon\Concurrent\{Channel, Pool, Scope, Semaphore, TaskLocal};

require __DIR__ . '/../support/request.php';

spl_autoload_register(function (string $name) {
    match ($name) {
        'Amp\SignalCancellation' => eval('broken syntax'),
        'Amp\NullCancellation' => eval('namespace Amp; class NullCancellation {} throw new \Exception("later");'),
        default => throw new Exception("no $name"),
    };
});

attempt(fn () => class_exists('Amp\Future'));
attempt(fn () => (new Pool(fn () => 'connection', 1))->use(fn ($connection) => $connection));
attempt(fn () => Scope::run(function () {
    $channel = new Channel();
    Scope::spawn(fn () => (new Semaphore(1))->use(fn () => $channel->send((new TaskLocal(7))->get())));
    return [$channel->receive(), Scope::spawn(fn () => 8)->await()];
}));
attempt(fn () => Scope::run(fn () => Scope::sleep(3600), timeout: 0));
phasync\hooked\sapi(fn () => print('page'), $host = new Host());
say($host->out);

echo "Not ours, or found and broken:\n";
attempt(fn () => new Missing());
attempt(fn () => new Amp\SignalCancellation([]));
attempt(fn () => new Amp\NullCancellation());
?>
--EXPECTF--
Exception: no Amp\Future
"connection"
[7,8]
Amp\CancelledException: The operation was cancelled
"page"
Not ours, or found and broken:
Exception: no Missing
ParseError: %s
Exception: later
