--TEST--
A task whose data has come while atomic code holds it back does not spin the loop
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/peers.php';

[$near, $far] = socket_pair();
Scope::run(function () use ($near, $far) {
    Scope::spawn(fn () => print(fgets($near) . fgets($near)));
    Scope::sleep(0.001);
    Scope::atomic(function () use ($far) {
        fwrite($far, "first\n");
        $before = cpu_seconds();
        Scope::map([1, 2], fn () => Scope::sleep(0.5));
        echo cpu_seconds() - $before < 0.1 ? "idle\n" : "busy\n";
    });
    Scope::sleep(0.001);
    fwrite($far, "second\n");
}, timeout: 10);
?>
--EXPECT--
idle
first
second
