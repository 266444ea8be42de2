<?php

/** Uses a channel, a semaphore and a task-local from the coroutines of another event loop. Prints "aabb". */

use Phaenon\Concurrent\Channel;
use Phaenon\Concurrent\Scope;
use Phaenon\Concurrent\Semaphore;
use Phaenon\Concurrent\TaskLocal;

require_once __DIR__ . '/peers.php';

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
