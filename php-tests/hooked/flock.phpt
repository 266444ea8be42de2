--TEST--
flock is identical to native
--INI--
phaenon.plain_calls=0
--FILE--
<?php

namespace Phaenon\Tests;

require __DIR__ . '/../support/compare.php';

touch($path = scratch_path());
$lock = fn ($function, $operation) => [$function(fopen($path, 'r'), $operation, $wouldBlock), $wouldBlock];
$held = function ($peer, $operation, ...$later) use ($path) {
    $peer->now(['open', $path, 'r'], ['lock', $operation]);
    $later && $peer->later(...$later);
};

compare([], [
    'free' => fn ($flock) => [$lock($flock, LOCK_EX), $lock($flock, LOCK_SH), $lock($flock, LOCK_UN)],
    'shared' => fn ($flock, $peer) => $held($peer, LOCK_SH) ?? $lock($flock, LOCK_SH),
    'waiting for an unlock' => fn ($flock, $peer) => $held($peer, LOCK_SH, ['lock', LOCK_UN]) ?? $lock($flock, LOCK_EX),
    'waiting for a close' => fn ($flock, $peer) => $held($peer, LOCK_EX, CLOSE) ?? $lock($flock, LOCK_SH),
    'waiting to upgrade, and then holding' => function ($flock, $peer) use ($held, $lock, $path) {
        $flock($file = fopen($path, 'r'), LOCK_SH);
        $held($peer, LOCK_SH, CLOSE);
        return [$flock($file, LOCK_EX), $lock($flock, LOCK_SH | LOCK_NB)];
    },
    'waiting, and released by closing' => fn ($flock, $peer)
        => $held($peer, LOCK_EX, CLOSE) ?? [$lock($flock, LOCK_EX), $lock($flock, LOCK_EX | LOCK_NB)],
    'non-blocking' => fn ($flock, $peer) => $held($peer, LOCK_EX) ?? $lock($flock, LOCK_EX | LOCK_NB),
    'socket' => fn ($flock) => $flock(pair()[0], LOCK_EX),
    'memory' => fn ($flock) => $flock(fopen('php://memory', 'r'), LOCK_EX),
    'bad operation' => fn ($flock) => $lock($flock, 0),
    'closed' => fn ($flock) => $flock(closed(), LOCK_EX),
]);
?>
--EXPECT--
free: [[true,0],[true,0],[true,0]]
shared: [true,0]
waiting for an unlock: [true,0]
waiting for a close: [true,0]
waiting to upgrade, and then holding: [true,[false,1]]
waiting, and released by closing: [[true,0],[true,0]]
non-blocking: [false,1]
socket: false
memory: false
bad operation: ValueError
closed: TypeError
