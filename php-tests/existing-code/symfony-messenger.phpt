--TEST--
Messenger's handlers overlap, and what is to follow a dispatch follows its own
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
needs(libraries: [autoloader('Symfony/Component/Messenger')]);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;
use Symfony\Component\Messenger\Handler\HandlersLocator;
use Symfony\Component\Messenger\MessageBus;
use Symfony\Component\Messenger\Middleware\{DispatchAfterCurrentBusMiddleware, HandleMessageMiddleware};
use Symfony\Component\Messenger\Stamp\DispatchAfterCurrentBusStamp;

require __DIR__ . '/../support/libraries.php';
require __DIR__ . '/../support/table.php';
load('Symfony/Component/Messenger');

function bus(): MessageBus
{
    $handlers = new HandlersLocator([ArrayObject::class => [fn (ArrayObject $message) => $message[0]()]]);
    return new MessageBus([new DispatchAfterCurrentBusMiddleware(), new HandleMessageMiddleware($handlers)]);
}

$bus = bus();
$log = [];
$now = function (Closure $handler) use (&$bus) {
    ($bus ??= bus())->dispatch(new ArrayObject([$handler]));
};
$note = function (string $line) use (&$log) {
    $log[$line[0]][] = $line;
};
$later = function (string $line) use (&$bus, $note) {
    $bus->dispatch(new ArrayObject([fn () => $note($line)]), [new DispatchAfterCurrentBusStamp()]);
};
$report = function (string $what, mixed $value = null) use (&$log) {
    ksort($log);
    show($what, [$value, ...array_map(fn ($lines) => implode(', ', $lines), array_values($log))]);
    $log = [];
};

$failing = fn ($wait, $name) => thrown(fn () => $now(function () use ($wait, $name, $note, $later) {
    $later("$name follows");
    $wait();
    $name === 'a' ? throw new DomainException() : $note("$name ends");
}));
$report('one fails', overlapping($failing));
$bus = null;
$report('on a bus that a task makes', overlapping($failing));

$parent = fn ($wait, $name) => $now(function () use ($wait, $name, $note, $later) {
    Scope::map([1, 2], fn ($number) => Scope::map([0], fn () => $later(after($number, "$name$number"))));
    Scope::spawn(fn () => $later("{$name}3"))->await();
    $wait();
    $note("$name ends");
});
$report("a handler's tasks", overlapping($parent));

$now(function () use ($note, $later) {
    Scope::map([1, 2], fn ($number) => $later("c$number"));
    $note('c ends');
});
$report('outside any task');
$report('and afterwards', overlapping($failing));

$now(fn () => race(
    fn () => $now(fn () => throw after(5, new DomainException())),
    fn () => $later('d follows'),
));
$report("a sibling's failure");
?>
--EXPECT--
one fails: [true,"b ends, b follows"]
on a bus that a task makes: [true,"b ends, b follows"]
a handler's tasks: [true,"a ends, a1, a2, a3","b ends, b1, b2, b3"]
outside any task: [null,"c ends, c1, c2"]
and afterwards: [true,"b ends, b follows"]
a sibling's failure: [null,"d follows"]
