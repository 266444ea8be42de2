--TEST--
exit() in a task under Revolt ends the script with its status, past tasks that wait in amp
--SKIPIF--
<?php

require __DIR__ . '/../support/peers.php';
skip_without(Amp\DeferredFuture::class);
?>
--FILE--
<?php

use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/peers.php';

register_shutdown_function(fn () => print(Scope::map(['at shutdown'], fn ($text) => Amp\delay(0.001) ?? $text)[0]));
Scope::run(function () {
    Scope::spawn(fn () => Amp\delay(60));
    Scope::spawn(fn () => phasync\hooked\sleep(60));
    Scope::spawn(function () {
        Amp\delay(0.01);
        exit("leaving\n");
    });
});
echo "not reached\n";
?>
--EXPECT--
leaving
at shutdown
