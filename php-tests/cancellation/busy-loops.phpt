--TEST--
Loops that never wait still notice a deadline, and busy tasks starve neither timers nor I/O
--FILE--
<?php
use Amp\TimeoutCancellation;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

function spin(): never
{
    while (true) {
        Scope::checkpoint();
    }
}

function poll(): string
{
    while (!Scope::cancelled()) {
        continue;
    }
    return 'noticed';
}

report('checkpoint in the body', fn () => Scope::run(spin(...), timeout: 0.02));
report('checkpoint in a nested task', fn () => Scope::run(fn () => Scope::map([1, 2], spin(...)), timeout: 0.02));
report('cancelled', fn () => Scope::run(poll(...), timeout: 0.02));
report('timeout token', fn () => Scope::run(poll(...), cancellation: new TimeoutCancellation(0.02)));
report('sibling fails', fn () => Scope::run(function () {
    Scope::spawn(later(1, new Exception('sibling')));
    spin();
}));

report('first call after the deadline', fn () => Scope::run(function () {
    for ($end = hrtime(true) + 3e6; hrtime(true) < $end;) {
        continue;
    }
    return Scope::cancelled();
}, timeout: 0.001));

// A preempted process may have been "running" for 5 ms, so one clean attempt is the proof.
report('an early checkpoint does not yield', fn () => in_array(false, array_map(fn () => Scope::run(function () {
    Scope::sleep(0);
    $sibling = Scope::spawn(fn () => null);
    Scope::checkpoint();
    return $sibling->isComplete();
}), range(1, 20)), true));

$hogs = [
    'checkpoint' => Scope::checkpoint(...),
    'sleep(0)' => fn () => Scope::sleep(0),
    'spawn and await' => fn () => Scope::spawn(fn () => null)->await(),
];
foreach ($hogs as $name => $hog) {
    [$near, $far] = socket_pair();
    report("beside $name", fn () => Scope::run(function () use ($hog, $near, $far) {
        $reader = Scope::spawn(fn () => phasync\hooked\fread($near, 10));
        Scope::spawn(function () use ($far) {
            Scope::sleep(0.01);
            fwrite($far, 'served');
        });
        while (!$reader->isComplete()) {
            $hog();
        }
        return $reader->await();
    }));
}
?>
--EXPECT--
checkpoint in the body: throws Cancelled < Timeout
checkpoint in a nested task: throws Cancelled < Timeout
cancelled: "noticed"
timeout token: "noticed"
sibling fails: throws Exception(sibling)
first call after the deadline: true
an early checkpoint does not yield: true
beside checkpoint: "served"
beside sleep(0): "served"
beside spawn and await: "served"
