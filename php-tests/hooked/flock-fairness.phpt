--TEST--
File locks go to tasks in order of arrival
--FILE--
<?php
namespace Phaenon\Tests;

use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/faults.php';

$path = scratch_path();

/** Runs a task for each name, which takes the lock in that mode so many times, and returns who had it when. */
function turns(string $path, array $tasks, \Closure $release): string
{
    $order = '';
    Scope::map(array_keys($tasks), function (string $name) use ($path, $tasks, $release, &$order) {
        [$mode, $rounds] = $tasks[$name];
        for ($file = fopen($path, 'c'); $rounds-- > 0; $file = $release($file)) {
            flock($file, $mode);
            $order .= $name;
            Scope::sleep(0);
        }
    });
    return $order;
}

$releases = [
    'unlocking' => fn ($file) => flock($file, LOCK_UN) ? $file : null,
    'closing' => fn ($file) => fclose($file) ? fopen($path, 'c') : null,
];
foreach ($releases as $name => $release) {
    echo "$name: ", turns($path, ['a' => [LOCK_EX, 3], 'b' => [LOCK_EX, 3], 'c' => [LOCK_EX, 3]], $release), "\n";
    $order = turns($path, ['r' => [LOCK_SH, 50], 's' => [LOCK_SH, 50], 'W' => [LOCK_EX, 1]], $release);
    echo "$name, a writer among readers: ", strpos($order, 'W') < 10 ? 'early' : $order, "\n";
}
?>
--EXPECT--
unlocking: abcabcabc
unlocking, a writer among readers: early
closing: abcabcabc
closing, a writer among readers: early
