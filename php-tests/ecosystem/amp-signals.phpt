--TEST--
Revolt's signal callbacks fire while all tasks are parked
--SKIPIF--
<?php

require __DIR__ . '/../support/peers.php';
skip_without(Amp\DeferredFuture::class);
function_exists('pcntl_signal') or die('skip needs pcntl');
?>
--FILE--
<?php

use Phaenon\Concurrent\Scope;
use phasync\hooked;

require __DIR__ . '/../support/peers.php';

under_each_driver(function () {
    [$near, $far] = socket_pair();
    Scope::run(function () use ($near, $far) {
        Scope::spawn(fn () => fwrite($far, 'signal ' . (Amp\trapSignal(SIGUSR1) === SIGUSR1 ? "seen\n" : "wrong\n")));
        Scope::spawn(function () {
            Amp\delay(0.01);
            hooked\exec('sleep 0.05; kill -USR1 ' . getmypid());
        });
        echo hooked\fgets($near);
    });
});
?>
--EXPECT--
signal seen
