<?php

/** What the tests of atomic code share. */

require_once __DIR__ . '/plain.php';

class Pausing
{
    public function work()
    {
        return pause();
    }

    public function rest()
    {
        return pause();
    }
}

/** Waits, and says whether another call began meanwhile. */
function pause(): bool
{
    static $calls = 0;
    $own = ++$calls;
    usleep(3000);
    return $calls !== $own;
}

/** Runs two tasks, each of which returns what pause() does. */
function turns(Closure $task): string
{
    return in_array(true, together($task, $task), true) ? 'overlap' : 'take turns';
}
