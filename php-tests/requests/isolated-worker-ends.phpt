--TEST--
A fatal error, and an exit that is not a request's, still end the worker; the failing request gets its 500
--EXTENSIONS--
pcntl
posix
--FILE--
<?php
require __DIR__ . '/../support/isolated.php';

preg_match_all("~^    '(.+?)' => ~m", file_get_contents($script = __DIR__ . '/pages/worker-ends.php'), $cases);
foreach ($cases[1] as $case) {
    // Only PHP's own allocator has a memory limit.
    $case === 'memory twice' && putenv('USE_ZEND_ALLOC=1');
    $output = [];
    exec(php_words('-ddisplay_errors=0', '-dlog_errors=0', $script, $case) . ' 2>&1', $output, $status);
    echo "$case: $status ", implode(' ', $output), "\n";
}
?>
--EXPECTF--
page exits: 0 (page shuts down: 0)[page: 200 half]worker goes on
worker exits: 3 (parked shuts down: 0)
worker exits under the page: 3 (parked shuts down: 0)
signal handler exits: 3 (page shuts down: 0)(parked shuts down: 0)
child exits: 0 (page shuts down: 0)[page: 200 half3]worker goes on
fatal: 255 (page shuts down: 64)[page: 500 half](parked shuts down: 0)
fatal in a task: 255 (page shuts down: 64)[page: 500 half](parked shuts down: 0)
fatal in shutdown: 255 (page shuts down: 0)[page: 500 half](parked shuts down: 0)
fatal twice: 255 (page shuts down: 64)[page: 500 half](parked shuts down: 0)
fatal, then throw: 255 (page shuts down: 64)[page: 500 half](parked shuts down: 0)
fatal, then exit: 255 (page shuts down: 64)[page: 500 half](parked shuts down: 0)
fatal, then the worker: 255 (page shuts down: 64)[page: 500 half](parked shuts down: 0)
fatal, then its buffer: 255 (page shuts down: 64)[page: 500 %S](parked shuts down: 0)
fatal after its status: 255 (page shuts down: 64)[page: 503 half sorry](parked shuts down: 0)
memory twice: 255 (page shuts down: 1)[page: 500 ](parked shuts down: 0)
