<?php

/** What the tests of atomic code share. */

require_once __DIR__ . '/plain.php';

class Pausing
{
    public function work()
    {
        return overlaps();
    }

    public function rest()
    {
        return overlaps();
    }
}

/** Waits, and says whether another call began meanwhile. */
function overlaps(): bool
{
    static $calls = 0;
    $own = ++$calls;
    usleep(3000);
    return $calls !== $own;
}

/** Runs two tasks, each of which returns what overlaps() does. */
function turns(Closure $task): string
{
    return in_array(true, together($task, $task), true) ? 'overlap' : 'take turns';
}
