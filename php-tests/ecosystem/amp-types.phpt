--TEST--
With amp installed, Scope hands out amp's own types, and the reactor is Revolt's driver
--SKIPIF--
<?php

require __DIR__ . '/../support/peers.php';
skip_without(Amp\DeferredFuture::class);
?>
--FILE--
<?php

use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/peers.php';

$isAmps = fn ($name) => !str_starts_with((new ReflectionClass($name))->getFileName(), 'phaenon:');
Scope::run(function () use ($isAmps) {
    $future = Scope::spawn(fn () => 42);
    var_dump($isAmps($future), Scope::cancellation() instanceof Amp\Cancellation, $isAmps(Amp\Cancellation::class));
    echo array_sum(Amp\Future\await([$future, Amp\async(fn () => 7)])), "\n";
    echo json_encode(Scope::all([Amp\async(fn () => 1), Scope::spawn(fn () => 2), Amp\Future::complete(3)])), "\n";
});
try {
    Scope::run(fn () => Amp\delay(60, cancellation: Scope::cancellation()), timeout: 0.01);
} catch (Amp\CancelledException $e) {
    var_dump($isAmps($e), $isAmps($e->getPrevious()), $e->getPrevious()::class);
}
echo Revolt\EventLoop::getDriver()::class, "\n";

$child = 'require $argv[1]; echo Revolt\EventLoop::getDriver()::class, "\n";';
passthru(sprintf(
    'REVOLT_DRIVER=%s %s',
    escapeshellarg(Revolt\EventLoop\Driver\StreamSelectDriver::class),
    php_words('-r', $child, __DIR__ . '/../support/peers.php'),
));
?>
--EXPECT--
bool(true)
bool(true)
bool(true)
49
[1,2,3]
bool(true)
bool(true)
string(20) "Amp\TimeoutException"
Phaenon\Revolt\Driver
Revolt\EventLoop\Driver\StreamSelectDriver
