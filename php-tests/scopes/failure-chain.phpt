--TEST--
The body's exception comes first, then the first real failure; later ones are chained
--FILE--
<?php
use Amp\CancelledException;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

function fail(Throwable ...$errors): void
{
    foreach ($errors as $error) {
        Scope::spawn(fn () => throw $error);
    }
}

/** PHP chains the pending CancelledException to this failure, so such failures share the end of their chains. */
function failInCleanUp(string $message): void
{
    Scope::spawn(function () use ($message) {
        try {
            Scope::sleep(NEVER);
        } finally {
            throw new Exception($message);
        }
    });
}

function failures(Closure $code): string
{
    $real = array_filter(chain(caught($code)), fn ($error) => $error::class === Exception::class);
    return implode(' ', array_map(fn ($error) => $error->getMessage(), $real));
}

report('in order', fn () => Scope::run(fn () => fail(new Exception('1'), new Error('2'), new Exception('3'))));

report('body first', fn () => Scope::run(function () {
    fail(new Exception('task'));
    caught(fn () => Scope::sleep(NEVER));
    throw new Exception('body');
}));

report('own causes stay', fn () => Scope::run(fn () => fail(
    new Exception('1', previous: new Exception('cause of 1')),
    new Exception('2', previous: new Exception('cause of 2')),
)));

$same = new Exception('same');
report('one object twice', fn () => Scope::run(fn () => fail($same, $same, new Exception('other'), $same)));

report('wrapped by the body', fn () => Scope::run(function () {
    throw new Exception('wrapper', previous: caught(Scope::spawn(later(0, new Exception('task')))->await(...)));
}));

$cause = new Exception('cause');
$names = explode(' ', failures(fn () => Scope::run(fn () => fail(
    new Exception('1', previous: $cause),
    new Exception('2', previous: $cause),
    new Exception('3', previous: $cause),
))));
sort($names);
report('shared cause', fn () => $names);

report('clean-up after a failure', fn () => failures(fn () => Scope::run(function () {
    array_map('failInCleanUp', ['a', 'b', 'c']);
    fail(new Exception('first'));
})));
report('clean-up after a deadline', fn () => failures(fn () => Scope::run(
    fn () => array_map('failInCleanUp', ['a', 'b', 'c']),
    timeout: 0.01,
)));

$storm = chain(caught(fn () => Scope::run(function () {
    for ($i = 0; $i < 15_000; $i++) {
        Scope::spawn(fn () => throw new Exception("$i"));
    }
})));
report('storm', fn () => [$storm[0]->getMessage(), $storm[9_999]->getMessage(), count($storm) <= 10_001]);
?>
--EXPECT--
in order: throws Exception(1) < Error(2) < Exception(3)
body first: throws Exception(body) < Exception(task)
own causes stay: throws Exception(1) < Exception(cause of 1) < Exception(2) < Exception(cause of 2)
one object twice: throws Exception(same) < Exception(other)
wrapped by the body: throws Exception(wrapper) < Exception(task)
shared cause: ["1","2","3","cause"]
clean-up after a failure: "first a b c"
clean-up after a deadline: "a b c"
storm: ["0","9999",true]
