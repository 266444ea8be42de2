--TEST--
flock takes its turn among other processes, and a cancelled call changes nothing
--FILE--
<?php

namespace Phaenon\Tests;

use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/faults.php';

touch($path = scratch_path());
$isFree = fn ($operation) => flock(fopen($path, 'r'), $operation | LOCK_NB);
$entry = '/-> FLOCK.* ' . getmypid() . ' \S+:' . fileinode($path) . ' /';
$queued = fn () => preg_match($entry, file_get_contents('/proc/locks'));

// These pass the lock to each other, and never leave it free for long enough to be found so.
$code = "\$file = fopen('$path', 'r'); echo 1; for (; flock(\$file, LOCK_EX); flock(\$file, LOCK_UN)) usleep(3000);";
$others = array_map(function () use ($code) {
    $process = proc_open([PHP_BINARY, '-n', '-r', $code], [1 => ['pipe', 'w']], $pipes);
    fgetc($pipes[1]);
    return $process;
}, [1, 2, 3]);
try {
    echo 'turns: ', outcome(fn () => Scope::run(function () use ($path) {
        for ($turns = 0; $turns < 10 && flock(fopen($path, 'r'), LOCK_EX); $turns++) {
            usleep(10_000);
        }
        return $turns;
    }, timeout: 20)), "\n";
} finally {
    array_map(fn ($process) => [proc_terminate($process, 9), proc_close($process)], $others);
}

flock($other = fopen($path, 'r'), LOCK_SH);
flock($own = fopen($path, 'r'), LOCK_SH);
echo 'upgrade: ', cancel(fn () => flock($own, LOCK_EX), function () use ($queued) {
    echo 'in the queue of the kernel: ', show(eventually($queued)), "\n";
}), "\n";
fclose($other);
echo 'still shared: ', show([$isFree(LOCK_EX), $isFree(LOCK_SH)]), "\n";
fclose($own);
echo 'free at once afterwards: ', show($isFree(LOCK_EX)), "\n";

flock($other = fopen($path, 'r'), LOCK_SH);
$own = fopen($path, 'r');
echo 'first lock: ', cancel(fn () => flock($own, LOCK_EX)), "\n";
fclose($other);
echo 'nothing held: ', show($isFree(LOCK_EX)), "\n";
?>
--EXPECT--
turns: 10
upgrade: in the queue of the kernel: true
cancelled
still shared: [false,true]
free at once afterwards: true
first lock: cancelled
nothing held: true
