--TEST--
The stand-ins are invisible to probes until Scope is used; then catch finds them too
--FILE--
<?php
use Phaenon\Concurrent\Scope;

function known(): string
{
    $names = ['Future', 'Cancellation', 'DeferredCancellation', 'TimeoutCancellation', 'NullCancellation',
        'CompositeCancellation', 'CancelledException', 'TimeoutException'];
    return count(array_filter($names, fn ($name) => class_exists("Amp\\$name") || interface_exists("Amp\\$name")))
        . ' of ' . count($names) . "\n";
}

echo known();
phasync\hooked\usleep(1);
class_exists(Scope::class);
echo known();
var_dump(preg_grep('/^Amp\\\\/', [...get_declared_classes(), ...get_declared_interfaces()]), spl_autoload_functions());

try {
    Scope::run(fn () => Scope::sleep(3600), timeout: 0);
} catch (Amp\CancelledException $error) {
    echo $error::class, ' ', $error->getPrevious()::class, "\n";
}
echo known();
var_dump(class_exists('Amp\DeferredFuture'), function_exists('Amp\delay'));
?>
--EXPECT--
0 of 8
0 of 8
array(0) {
}
array(0) {
}
Amp\CancelledException Amp\TimeoutException
8 of 8
bool(false)
bool(false)
