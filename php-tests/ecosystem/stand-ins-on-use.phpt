--TEST--
A stand-in appears on real use before any scope, after the autoloaders have had their turn
--FILE--
<?php
use Phaenon\Concurrent\Scope;

spl_autoload_register(function (string $name) use (&$asked) {
    $asked[$name] = true;
});

try {
    new Amp\Future();
} catch (Error $error) {
    echo $error->getMessage(), "\n";
}

$source = new Amp\DeferredCancellation();
var_dump(isset($asked['Amp\DeferredCancellation']), $source->getCancellation() instanceof Amp\Cancellation);

$subclass = new class extends Amp\CancelledException {
};
echo $subclass->getMessage(), "\n";

foreach ([-1, NAN] as $timeout) {
    try {
        new Amp\TimeoutCancellation($timeout);
    } catch (ValueError $error) {
        echo $error->getMessage(), "\n";
    }
}

$source->cancel();
var_dump(Scope::run(Scope::cancelled(...), cancellation: $source->getCancellation()));
?>
--EXPECTF--
Class "Amp\Future" not found
bool(true)
bool(true)
The operation was cancelled
%s$timeout%s
%s$timeout%s
bool(true)
