--TEST--
Bad arguments get a ValueError or TypeError that names them, and nothing runs
--FILE--
<?php
use Amp\DeferredCancellation;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

$never = fn () => print("ran\n");
$twice = function ($value) {
    yield 'key' => $value;
    yield 'key' => $value;
};
$cases = [
    'negative timeout' => fn () => Scope::run($never, timeout: -1),
    'NaN timeout' => fn () => Scope::run($never, timeout: NAN),
    'text timeout' => fn () => Scope::run($never, timeout: 'soon'),
    'wrong token' => fn () => Scope::run($never, cancellation: new DeferredCancellation()),
    'body by name' => fn () => Scope::run('time'),
    'task by name' => fn () => Scope::spawn('time'),
    'negative shield' => fn () => Scope::shield($never, -0.5),
    'NaN shield' => fn () => Scope::shield($never, NAN),
    'negative sleep' => fn () => Scope::sleep(-0.001),
    'NaN sleep' => fn () => Scope::sleep(NAN),
    'all of a scalar' => fn () => Scope::all(1),
    'all of closures' => fn () => Scope::all([$never]),
    'map of an object' => fn () => Scope::map(new stdClass(), $never),
    'map limit 0' => fn () => Scope::map([1], $never, 0),
    'settle limit -1' => fn () => Scope::settle([1], $never, -1),
    'map key twice' => fn () => Scope::map($twice(1), fn () => 1),
    'settle key twice' => fn () => Scope::settle($twice(1), fn () => 1),
    'all key twice' => fn () => Scope::all($twice(Scope::spawn(fn () => 1))),
    'map object key' => fn () => Scope::map((fn () => yield new stdClass() => 1)(), $never),
    'first of nothing' => fn () => Scope::first([]),
    'first of a scalar' => fn () => Scope::first([1]),
];
Scope::run(function () use ($cases) {
    foreach ($cases as $name => $case) {
        $error = caught($case);
        preg_match('/\$\w+/', (string) $error?->getMessage(), $argument);
        echo "$name: ", get_debug_type($error), ' ', $argument[0] ?? $error?->getMessage(), "\n";
    }
});

echo caught(fn () => Scope::run(fn () => [Scope::spawn(fn () => Scope::spawn(fn () => 1))]))::class, "\n";
echo caught(fn () => Scope::run(fn () => [Scope::spawn(fn ($missing) => 1)]))::class, "\n";
?>
--EXPECT--
negative timeout: ValueError $timeout
NaN timeout: ValueError $timeout
text timeout: TypeError $timeout
wrong token: TypeError $cancellation
body by name: TypeError $body
task by name: TypeError $task
negative shield: ValueError $timeout
NaN shield: ValueError $timeout
negative sleep: ValueError $seconds
NaN sleep: ValueError $seconds
all of a scalar: TypeError $tasks
all of closures: TypeError $tasks
map of an object: TypeError $items
map limit 0: ValueError $limit
settle limit -1: ValueError $limit
map key twice: ValueError $items
settle key twice: ValueError $items
all key twice: ValueError $tasks
map object key: TypeError $items
first of nothing: ValueError $closures
first of a scalar: TypeError $closures
Error
ArgumentCountError
