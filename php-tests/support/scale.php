<?php

use Phaenon\Concurrent\Scope;

require_once __DIR__ . '/common.php';

function skip_under_instruments()
{
    if (under_valgrind() || extension_loaded('xdebug')) {
        die('skip valgrind and Xdebug keep memory of their own for each fiber');
    }
}

function skip_in_debug_build()
{
    str_contains(getenv('TEST_PHP_EXTRA_ARGS'), '/debug/') && die('skip a debug build has large frames');
}

function has_guard_markers()
{
    return version_compare(php_uname('r'), '6.13', '>=');
}

function resident_megabytes()
{
    preg_match('/VmRSS:\s+(\d+)/', file_get_contents('/proc/self/status'), $match);

    return $match[1] / 1024;
}

// Parks $count tasks at once, calls $whileParked, and returns how many then finished.
function park_many($count, $whileParked)
{
    [$parked, $finished] = [0, 0];
    Scope::run(function () use ($count, $whileParked, &$parked, &$finished) {
        $released = Scope::spawn(function () use ($count, $whileParked, &$parked) {
            while ($parked < $count) {
                Scope::sleep(0);
            }
            $whileParked();
        });
        $task = function () use ($released, &$parked, &$finished) {
            ++$parked;
            $released->await();
            ++$finished;
        };
        for ($i = 0; $i < $count; ++$i) {
            Scope::spawn($task);
        }
    });

    return $finished;
}
