<?php

use Phaenon\Concurrent\Scope;

require_once __DIR__ . '/plain.php';

/** The body leaves a claim on an object, drops it, and waits for a task from before that, which makes new objects. */
function afterFreeing(Closure $claim, Closure $use): mixed
{
    return Scope::run(function () use ($claim, $use, &$isDropped) {
        $sibling = Scope::spawn(function () use ($use, &$isDropped) {
            while (!$isDropped) {
                usleep(1000);
            }
            return $use();
        });
        $claim();
        $isDropped = true;
        return Scope::all([$sibling])[0];
    }, timeout: 20);
}
