--TEST--
A failure cancels the other tasks, waits for them and is rethrown where the scope ends
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

report('unawaited', fn () => Scope::run(function () {
    Scope::spawn(stuck('sibling'));
    Scope::spawn(later(1, new Exception('task')));
    return 'unused';
}));

report('caught by the body', fn () => Scope::run(function () {
    report('await', Scope::spawn(later(0, new Exception('task')))->await(...));
    return 'unused';
}));

report('ignored', fn () => Scope::run(function () {
    Scope::spawn(later(0, new Error('task')))->ignore();
}));

report('caught by the task', fn () => Scope::run(function () {
    $probe = Scope::spawn(fn () => caught(later(1, new Exception('404')))->getMessage());
    return [$probe->await(), Scope::cancelled()];
}));

report('body is cancelled too', fn () => Scope::run(function () {
    Scope::spawn(later(0, new Exception('task')));
    report('sleep', fn () => Scope::sleep(NEVER));
    report('sleep again', fn () => Scope::sleep(0.001));
    Scope::checkpoint();
}));

report('body fails', fn () => Scope::run(function () {
    Scope::spawn(stuck('task that had not started'));
    throw new Exception('body');
}));

report('clean-up is awaited', fn () => Scope::run(function () {
    Scope::spawn(function () {
        try {
            Scope::sleep(NEVER);
        } finally {
            Scope::shield(fn () => Scope::sleep(0.01));
            echo "cleaned up\n";
        }
    });
    Scope::spawn(later(0, new Exception('task')));
}));

$line = __LINE__ + 1;
$error = caught(fn () => Scope::run(fn () => Scope::spawn(fn () => intdiv(1, 0))->await()));
report('origin', fn () => [$error::class, $error->getLine() === $line, $error->getTrace()[0]['function']]);
report('next scope', fn () => Scope::run(Scope::cancelled(...)));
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
