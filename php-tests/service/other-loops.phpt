--TEST--
Channels, semaphores and task-locals work between amp's and phasync's coroutines
--SKIPIF--
<?php
require __DIR__ . '/../support/peers.php';
skip_without('phasync');
skip_without(Amp\DeferredFuture::class);
?>
--FILE--
<?php
use Phaenon\Concurrent\Channel;
use Phaenon\Concurrent\Scope;
use Phaenon\Concurrent\Semaphore;
use Phaenon\Concurrent\TaskLocal;

require __DIR__ . '/../support/peers.php';

function exercise(Closure $start, Closure $await, Closure $sleep): void
{
    [$channel, $one, $name] = [new Channel(), new Semaphore(1), new TaskLocal()];
    $twice = function () use ($channel, $name, $sleep) {
        $channel->send($name->get());
        $sleep(0.005);
        $channel->send($name->get());
    };
    $sender = fn ($who) => $start(fn () => $name->with($who, fn () => $one->use($twice)));
    $receiver = $start(fn () => Scope::run(fn () => Scope::spawn(fn () => iterator_to_array($channel))->await()));
    array_map($await, array_map($sender, ['a', 'b']));
    $channel->close();
    echo implode($await($receiver)), "\n";
}

phasync::run(fn () => exercise(phasync::go(...), phasync::await(...), phasync::sleep(...)));
under_each_driver(fn () => exercise(Amp\async(...), fn ($future) => $future->await(), Amp\delay(...)));
?>
--EXPECT--
aabb
aabb
