--TEST--
A timeout names its deadline and where that was set, and a task's exception where it was spawned
--FILE--
<?php
use Amp\TimeoutCancellation;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/outcome.php';

$forever = fn () => Scope::run(fn () => Scope::sleep(NEVER), timeout: 60);
echo caught(fn () => Scope::run($forever, timeout: 0.01))->getPrevious()->getMessage(), "\n";
$token = new TimeoutCancellation(0.02);
echo caught(fn () => Scope::run($forever, cancellation: $token))->getPrevious()->getMessage(), "\n";

$fail = fn () => throw new Exception();
$spawners = [
    fn () => Scope::run(fn () => Scope::spawn($fail)),
    fn () => Scope::each([1], $fail),
];
foreach ($spawners as $spawner) {
    echo array_slice(explode("\n", caught($spawner)->getTraceAsString()), -2)[0], "\n";
}
?>
--EXPECTF--
Operation timed out: the deadline of 0.01 s that was set at %splaces.php:8 has passed
Operation timed out: the deadline of 0.02 s that was set at %splaces.php:9 has passed
#%d %splaces.php(14): Phaenon\Concurrent\Scope::spawn()
#%d %splaces.php(15): Phaenon\Concurrent\Scope::each()
