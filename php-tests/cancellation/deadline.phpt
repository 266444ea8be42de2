--TEST--
A deadline cancels the body and the tasks, and reaches nested scopes
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

outcome('body', fn () => Scope::run(stuck('body'), timeout: 0.01));
outcome('tasks', fn () => Scope::run(fn () => [Scope::spawn(stuck('a')), Scope::spawn(stuck('b'))], 0.01));
outcome('zero', fn () => Scope::run(stuck('body'), timeout: 0));
outcome('not reached', fn () => Scope::run(after(2, 'in time'), timeout: NEVER));
outcome('infinite', fn () => [Scope::run(after(1, 1), INF), Scope::run(after(1, 2), PHP_INT_MAX)]);
outcome('endless sleep', fn () => Scope::run(fn () => Scope::sleep(INF), timeout: 0.01));
outcome('swallowed', fn () => Scope::run(fn () => thrown(stuck('body')) ? 'fallback' : 'woke', timeout: 0.01));

$start = hrtime(true);
thrown(fn () => Scope::run(fn () => Scope::sleep(NEVER), timeout: 0.05));
outcome('not early', fn () => hrtime(true) - $start >= 49e6);

outcome('late task starts', fn () => Scope::run(function () {
    thrown(fn () => Scope::sleep(NEVER));
    Scope::spawn(stuck('late task'));
}, timeout: 0.01));

outcome('await is not cancelled', fn () => Scope::run(function () {
    return Scope::spawn(fn () => thrown(stuck('task')) ? Scope::shield(after(3, 'answer')) : null)->await();
}, timeout: 0.01));

outcome('inherited', fn () => Scope::run(
    fn () => Scope::spawn(fn () => Scope::run(fn () => Scope::spawn(stuck('inner task')), NEVER))->await(),
    timeout: 0.01,
));

outcome('inherited when already passed', fn () => Scope::run(function () {
    thrown(fn () => Scope::sleep(NEVER));
    Scope::run(stuck('inner body'));
}, timeout: 0.01));

outcome('outer scope', fn () => Scope::run(function () {
    outcome('inner deadline', fn () => Scope::run(stuck('inner body'), timeout: 0.01));
    outcome('inner failure', fn () => Scope::run(fn () => [Scope::spawn(after(0, new Exception('inner')))]));
    Scope::run(fn () => null, timeout: 0.001);
    Scope::sleep(0.01);
    return Scope::cancelled();
}, timeout: NEVER));

outcome('inner deadline fails its task', fn () => Scope::run(function () {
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
