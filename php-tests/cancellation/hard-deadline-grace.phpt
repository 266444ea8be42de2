--TEST--
After its grace a scope is unwound: past every catch, through every finally, and out of any loop
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

function hard(string $label, Closure $body): void
{
    report("$label, as the body", fn () => Scope::run($body, timeout: 0.01, grace: 0.02));
    report("$label, as a task", fn () => Scope::run(fn () => Scope::spawn($body), timeout: 0.01, grace: 0.02));
}

function stubborn(): never
{
    while (true) {
        try {
            caught(fn () => sleep(NEVER));
            sleep(NEVER);
        } catch (Throwable) {
        }
    }
}

hard('catching', stubborn(...));
hard('spinning', function () {
    for ($i = 0; true; $i++) {
        $text = "round $i" . strlen(str_repeat('x', $i % 7));
    }
});
$loops = [
    'one slow call' => function () {
        while (strlen(hash_pbkdf2('sha1', 'a', 'b', 2000) . 'x')) {
        }
    },
    'a slow argument' => function () {
        for ($keep = fn (string $text, object $other) => 0; true;) {
            $keep(hash_pbkdf2('sha1', 'a', 'b', 2000), new stdClass());
        }
    },
    'foreach' => function () {
        foreach (new InfiniteIterator(new ArrayIterator([1, 2])) as $key => $value) {
            $pairs = ["$key$value" => [$key, $value]];
        }
    },
    'arithmetic' => function () {
        for ($i = 0; true; $i++) {
        }
    },
    'a generator' => fn () => iterator_count((function () {
        for ($i = 0; true; $i++) {
            yield "$i of $i";
        }
    })()),
];
array_map(hard(...), array_keys($loops), $loops);
hard('waiting in finally', function () {
    try {
        try {
            stubborn();
        } finally {
            echo "inner finally\n";
            usleep(1);
            echo "not reached\n";
        }
    } finally {
        echo "outer finally\n";
    }
});
hard('swallowed by finally', function () {
    while (true) {
        (function () {
            try {
                stubborn();
            } finally {
                return;
            }
        })();
    }
});
hard('in atomic code', fn () => Scope::atomic(stubborn(...)));
hard('in an inner scope', fn () => Scope::map([1, 2], stubborn(...)));
hard('a shield keeps its timeout', function () {
    try {
        stubborn();
    } finally {
        Scope::shield(fn () => print(json_encode(time_nanosleep(0, 150_000_000)) . "\n"), timeout: 60);
    }
});

report('in time', fn () => Scope::run(fn () => caught(fn () => sleep(NEVER))::class, timeout: 0.01, grace: 60));
report('never cancelled', fn () => Scope::run(fn () => Scope::sleep(0.03) ?? 'done', grace: 0));
report('after a failure', fn () => Scope::run(function () {
    Scope::spawn(stubborn(...));
    Scope::spawn(later(1, new Exception('failed')));
}, grace: 0.01));
report('a sibling outside goes on', fn () => Scope::map([
    fn () => caught(fn () => Scope::run(stubborn(...), timeout: 0, grace: 0))::class,
    fn () => Scope::sleep(0.05) ?? 'done',
], fn ($task) => $task()));
report('negative', fn () => Scope::run(fn () => 1, grace: -1));
?>
--EXPECTF--
catching, as the body: throws Cancelled < Timeout
catching, as a task: throws Cancelled < Timeout
spinning, as the body: throws Cancelled < Timeout
spinning, as a task: throws Cancelled < Timeout
one slow call, as the body: throws Cancelled < Timeout
one slow call, as a task: throws Cancelled < Timeout
a slow argument, as the body: throws Cancelled < Timeout
a slow argument, as a task: throws Cancelled < Timeout
foreach, as the body: throws Cancelled < Timeout
foreach, as a task: throws Cancelled < Timeout
arithmetic, as the body: throws Cancelled < Timeout
arithmetic, as a task: throws Cancelled < Timeout
a generator, as the body: throws Cancelled < Timeout
a generator, as a task: throws Cancelled < Timeout
inner finally
outer finally
waiting in finally, as the body: throws Cancelled < Timeout
inner finally
outer finally
waiting in finally, as a task: throws Cancelled < Timeout
swallowed by finally, as the body: throws Cancelled < Timeout
swallowed by finally, as a task: throws Cancelled < Timeout
in atomic code, as the body: throws Cancelled < Timeout
in atomic code, as a task: throws Cancelled < Timeout
in an inner scope, as the body: throws Cancelled < Timeout
in an inner scope, as a task: throws Cancelled < Timeout
true
a shield keeps its timeout, as the body: throws Cancelled < Timeout
true
a shield keeps its timeout, as a task: throws Cancelled < Timeout
in time: "Amp\\CancelledException"
never cancelled: "done"
after a failure: throws Exception(failed)
a sibling outside goes on: ["Amp\\CancelledException","done"]
negative: throws ValueError(%sScope::run(): Argument #4 ($grace) must be a number greater than or equal to 0)
