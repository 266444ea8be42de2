--TEST--
A deadline cancels the body and the tasks, and reaches nested scopes
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

report('body', fn () => Scope::run(stuck('body'), timeout: 0.01));
report('tasks', fn () => Scope::run(fn () => [Scope::spawn(stuck('a')), Scope::spawn(stuck('b'))], 0.01));
report('zero', fn () => Scope::run(stuck('body'), timeout: 0));
report('not reached', fn () => Scope::run(later(2, 'in time'), timeout: NEVER));
report('infinite', fn () => [Scope::run(later(1, 1), INF), Scope::run(later(1, 2), PHP_INT_MAX)]);
report('endless sleep', fn () => Scope::run(fn () => Scope::sleep(INF), timeout: 0.01));
report('swallowed', fn () => Scope::run(fn () => caught(stuck('body')) ? 'fallback' : 'woke', timeout: 0.01));

$start = hrtime(true);
caught(fn () => Scope::run(fn () => Scope::sleep(NEVER), timeout: 0.05));
report('not early', fn () => hrtime(true) - $start >= 49e6);

report('late task starts', fn () => Scope::run(function () {
    caught(fn () => Scope::sleep(NEVER));
    Scope::spawn(stuck('late task'));
}, timeout: 0.01));

report('await is not cancelled', fn () => Scope::run(function () {
    return Scope::spawn(fn () => caught(stuck('task')) ? Scope::shield(later(3, 'answer')) : null)->await();
}, timeout: 0.01));

report('inherited', fn () => Scope::run(
    fn () => Scope::spawn(fn () => Scope::run(fn () => Scope::spawn(stuck('inner task')), NEVER))->await(),
    timeout: 0.01,
));

report('inherited when already passed', fn () => Scope::run(function () {
    caught(fn () => Scope::sleep(NEVER));
    Scope::run(stuck('inner body'));
}, timeout: 0.01));

report('outer scope', fn () => Scope::run(function () {
    report('inner deadline', fn () => Scope::run(stuck('inner body'), timeout: 0.01));
    report('inner failure', fn () => Scope::run(fn () => [Scope::spawn(later(0, new Exception('inner')))]));
    Scope::run(fn () => null, timeout: 0.001);
    Scope::sleep(0.01);
    return Scope::cancelled();
}, timeout: NEVER));

report('inner deadline fails its task', fn () => Scope::run(function () {
    Scope::spawn(stuck('sibling'));
    Scope::spawn(fn () => Scope::run(fn () => Scope::sleep(NEVER), timeout: 0.01));
}));
?>
--EXPECT--
body is cancelled
body: throws Cancelled < Timeout
a is cancelled
b is cancelled
tasks: throws Cancelled < Timeout
body is cancelled
zero: throws Cancelled < Timeout
not reached: "in time"
infinite: [1,2]
endless sleep: throws Cancelled < Timeout
body is cancelled
swallowed: "fallback"
not early: true
late task is cancelled
late task starts: throws Cancelled < Timeout
task is cancelled
await is not cancelled: "answer"
inner task is cancelled
inherited: throws Cancelled < Timeout
inner body is cancelled
inherited when already passed: throws Cancelled < Timeout
inner body is cancelled
inner deadline: throws Cancelled < Timeout
inner failure: throws Exception(inner)
outer scope: false
sibling is cancelled
inner deadline fails its task: throws Cancelled < Timeout
