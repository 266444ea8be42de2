<?php

// For tests against real amp, Revolt and phasync, which the project does not ship.

require_once __DIR__ . '/amp.php';
require_once __DIR__ . '/common.php';
require_once __DIR__ . '/cpu-time.php';

if (getenv('PHASYNC_AUTOLOAD')) {
    require_once getenv('PHASYNC_AUTOLOAD');
}

// Debian sid packages Revolt. See tools/newest-libraries.
if (!getenv('AMP_AUTOLOAD') && $revolt = stream_resolve_include_path('Revolt/EventLoop/autoload.php')) {
    require_once $revolt;
}

function skip_without($class)
{
    $variable = $class === 'phasync' ? 'PHASYNC_AUTOLOAD' : 'AMP_AUTOLOAD';
    class_exists($class) or die("skip needs $class: install it with Composer, or set $variable to its autoloader");
}

// Runs $test under our driver, and then under one that the application chose.
function under_each_driver($test)
{
    $outputs = [];
    foreach ([Phaenon\Revolt\Driver::class, Revolt\EventLoop\Driver\StreamSelectDriver::class] as $driver) {
        Revolt\EventLoop::setDriver(new $driver());
        ob_start();
        $test();
        Revolt\EventLoop::run(); // Revolt lets go of a driver only once its loop has ended.
        $outputs[$driver] = ob_get_clean();
    }
    echo count(array_unique($outputs)) === 1 ? reset($outputs) : print_r($outputs, true);
}

// How often the process goes to sleep during $wait. One that polls does so again and again.
function sleeps_during($wait)
{
    [$sleeps, $cpu] = [getrusage()['ru_nvcsw'], cpu_seconds()];
    $wait();

    return getrusage()['ru_nvcsw'] - $sleeps < 15 && cpu_seconds() - $cpu < 0.25 ? 'few' : 'many';
}
