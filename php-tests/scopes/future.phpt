--TEST--
A task's handle is an Amp\Future: await, isComplete, ignore, map, catch and finally
--FILE--
<?php
use Amp\DeferredCancellation;
use Amp\TimeoutCancellation;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

$failed = fn () => Scope::settle([1], later(1, new Exception('failed')))[0];
$never = fn () => print("ran\n");

Scope::run(function () use ($failed, $never) {
    $future = Scope::spawn(later(1, 20));
    report('pending', fn () => [$future::class, $future->isComplete(), $future->ignore() === $future]);
    $waiters = [Scope::spawn($future->await(...)), Scope::spawn($future->await(...))];
    $mapped = $future->map(fn ($value) => $value + 1)->map(fn ($value) => $value * 2);
    report('await', fn () => [$future->await(), $future->await(), $future->isComplete(), Scope::all($waiters)]);

    report('map', $mapped->await(...));
    report('map that waits', $future->map(fn ($value) => later(2, -$value)())->await(...));
    report('map that throws', $future->map(fn () => throw new Exception('map'))->await(...));
    report('map of a failure', $failed()->map($never)->await(...));
    report('catch', $failed()->catch(fn ($error) => $error->getMessage())->await(...));
    report('catch that throws', $failed()->catch(fn () => throw new Exception('catch'))->await(...));
    report('catch of a value', $future->catch($never)->await(...));
    report('finally', $future->finally(fn (...$arguments) => print(count($arguments) . ' '))->await(...));
    report('finally of a failure', $failed()->finally(fn () => print('0 '))->await(...));
    report('finally that throws', $future->finally(fn () => throw new Exception('finally'))->await(...));

    $later = $future->map(fn () => print("callback\n"));
    echo "map returns first\n";
    $later->await();

    $failure = $failed();
    report('one exception object', fn () => caught($failure->await(...)) === caught($failure->await(...)));
    echo caught(fn () => clone $future)::class, ' ', caught(fn () => serialize($future)) ? 'refused' : 'done', "\n";

    $source = new DeferredCancellation();
    $slow = Scope::spawn(function () use (&$released) {
        while (!$released) {
            Scope::sleep(0.001);
        }
        return 'still ran';
    });
    Scope::spawn($source->cancel(...));
    report('await under a token', fn () => $slow->await($source->getCancellation()));
    report('await under a timeout', fn () => $slow->await(cancellation: new TimeoutCancellation(0.01)));
    $released = true;
    report('only the waits were cancelled', $slow->await(...));
    report('a result beats a token', fn () => $slow->await($source->getCancellation()));
});

report('map outside a scope', Scope::run(fn () => [Scope::spawn(fn () => 1)])[0]->map(fn ($v) => $v + 1)->await(...));
report('catch does not excuse the task', fn () => Scope::run(
    fn () => Scope::spawn(later(0, new Exception('task')))->catch(fn () => 'handled')->await(),
));
?>
--EXPECT--
pending: ["Amp\\Future",false,true]
await: [20,20,true,[20,20]]
map: 42
map that waits: -20
map that throws: throws Exception(map)
map of a failure: throws Exception(failed)
catch: "failed"
catch that throws: throws Exception(catch)
catch of a value: 20
0 finally: 20
0 finally of a failure: throws Exception(failed)
finally that throws: throws Exception(finally)
map returns first
callback
one exception object: true
Error refused
await under a token: throws Cancelled
await under a timeout: throws Cancelled < Timeout
only the waits were cancelled: "still ran"
a result beats a token: "still ran"
map outside a scope: 2
catch does not excuse the task: throws Exception(task)
