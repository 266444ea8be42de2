<?php

/** For the tests of messages that leave together, which the kernel holds by TCP_CORK. */

use Phaenon\Concurrent\Scope;

function skip_if_too_slow_to_batch()
{
    if (getenv('USE_ZEND_ALLOC') === '0' || extension_loaded('xdebug')) {
        die('skip valgrind and Xdebug make each task too slow for a batch');
    }
}

/** Returns a function that counts the corked ones among the TCP sockets that are open now. */
function watch_corks()
{
    $sockets = [];
    foreach (glob('/proc/self/fd/*') as $link) {
        if (str_starts_with((string) @readlink($link), 'socket:')) {
            $sockets[] = socket_import_stream(fopen('php://fd/' . basename($link), 'r'));
        }
    }

    return function () use ($sockets) {
        for ($count = $index = 0; $index < count($sockets); $index++) {
            $count += (int) @socket_get_option($sockets[$index], SOL_TCP, 3);
        }

        return $count;
    };
}

/**
 * Has a task for each of `$asks` call it again and again, until one finds the message of another held. Then the others
 * stop, and that one calls `$then` with its index. Returns how many were held after that.
 *
 * The default number of rounds outlasts the time from one trial of batches to the next, in which they may be off.
 */
function once_held(array $asks, Closure $corked, Closure $then, int $rounds = 40_000, bool $yields = false)
{
    $left = null;
    Scope::map(array_keys($asks), function ($index) use ($asks, $corked, $then, $rounds, $yields, &$left) {
        for ($round = 0; $left === null && $round < $rounds; $round++) {
            $answer = $asks[$index]("$index-$round");
            $answer === "$index-$round" or throw new Exception("$index-$round was answered with $answer");
            if ($left === null && $corked() > 0) {
                $left = 'never came back';
                $then($index);
                $left = $corked();
            }
            $yields && Scope::sleep(0);
        }
    });

    return $left ?? 'none was held';
}
