--TEST--
Each cancellation interrupts anew, and so does a call that repeats an interrupted one
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

function late(string $label, Closure $body): void
{
    report($label, fn () => Scope::run($body, timeout: 0.01));
}

function retry(int $times, Closure $attempt): mixed
{
    try {
        return $attempt();
    } catch (Exception $failure) {
        return $times > 1 ? retry($times - 1, $attempt) : throw $failure;
    }
}

late('an inner timeout after a caught one', function () {
    caught(fn () => sleep(NEVER));
    return caught(fn () => Scope::run(fn () => sleep(NEVER), timeout: 0.01))::class;
});
late('a loop', function () {
    for ($caught = 0; $caught < 3; $caught++) {
        caught(fn () => sleep(NEVER));
    }
    return $caught;
});
late('a retry that recurses', fn () => retry(3, fn () => sleep(NEVER)));
late('clean-up runs to its end', function () {
    try {
        sleep(NEVER);
    } finally {
        foreach ([1, 2] as $step) {
            echo json_encode(time_nanosleep(0, 20_000_000)), "\n";
        }
    }
});
late('so does another call', fn () => [caught(fn () => sleep(NEVER))::class, time_nanosleep(0, 20_000_000)]);

foreach (['sleep', Scope::sleep(...), phasync\hooked\sleep(...), fn () => Scope::checkpoint()] as $wait) {
    $hasRun = false;
    Scope::run(function () use ($wait, &$hasRun) {
        Scope::spawn(function () use ($wait, &$hasRun) {
            caught(function () use ($wait, &$hasRun) {
                Scope::run(function () use ($wait, &$hasRun) {
                    while (!$hasRun) {
                        caught(fn () => $wait(NEVER));
                    }
                }, timeout: 0);
            });
        });
        Scope::sleep(0.02);
        $hasRun = true;
    });
    echo "a loop that catches lets the others run\n";
}
?>
--EXPECT--
an inner timeout after a caught one: "Amp\\CancelledException"
a loop: 3
a retry that recurses: throws Cancelled < Timeout
true
true
clean-up runs to its end: throws Cancelled < Timeout
so does another call: ["Amp\\CancelledException",true]
a loop that catches lets the others run
a loop that catches lets the others run
a loop that catches lets the others run
a loop that catches lets the others run
