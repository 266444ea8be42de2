--TEST--
A failure cancels the other tasks, waits for them and is rethrown where the scope ends
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

outcome('unawaited', fn () => Scope::run(function () {
    Scope::spawn(stuck('sibling'));
    Scope::spawn(after(1, new Exception('task')));
    return 'unused';
}));

outcome('caught by the body', fn () => Scope::run(function () {
    outcome('await', Scope::spawn(after(0, new Exception('task')))->await(...));
    return 'unused';
}));

outcome('ignored', fn () => Scope::run(function () {
    Scope::spawn(after(0, new Error('task')))->ignore();
}));

outcome('caught by the task', fn () => Scope::run(function () {
    $probe = Scope::spawn(fn () => thrown(after(1, new Exception('404')))->getMessage());
    return [$probe->await(), Scope::cancelled()];
}));

outcome('body is cancelled too', fn () => Scope::run(function () {
    Scope::spawn(after(0, new Exception('task')));
    outcome('sleep', fn () => Scope::sleep(NEVER));
    outcome('sleep again', fn () => Scope::sleep(0.001));
    Scope::checkpoint();
}));

outcome('body fails', fn () => Scope::run(function () {
    Scope::spawn(stuck('task that had not started'));
    throw new Exception('body');
}));

outcome('clean-up is awaited', fn () => Scope::run(function () {
    Scope::spawn(function () {
        try {
            Scope::sleep(NEVER);
        } finally {
            Scope::shield(fn () => Scope::sleep(0.01));
            echo "cleaned up\n";
        }
    });
    Scope::spawn(after(0, new Exception('task')));
}));

$line = __LINE__ + 1;
$error = thrown(fn () => Scope::run(fn () => Scope::spawn(fn () => intdiv(1, 0))->await()));
outcome('origin', fn () => [$error::class, $error->getLine() === $line, $error->getTrace()[0]['function']]);
outcome('next scope', fn () => Scope::run(Scope::cancelled(...)));
?>
--EXPECT--
sibling is cancelled
unawaited: throws Exception(task)
await: throws Exception(task)
caught by the body: throws Exception(task)
ignored: throws Error(task)
caught by the task: ["404",false]
sleep: throws Cancelled
sleep again: throws Cancelled
body is cancelled too: throws Exception(task)
task that had not started is cancelled
body fails: throws Exception(body)
cleaned up
clean-up is awaited: throws Exception(task)
origin: ["DivisionByZeroError",true,"intdiv"]
next scope: false
