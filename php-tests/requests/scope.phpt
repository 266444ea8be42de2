--TEST--
\Scope owns six superglobals, and keeps the tasks and fibers started in it
--FILE--
<?php
require __DIR__ . '/../support/request.php';

use Phaenon\Concurrent\Scope as Tasks;

$all = fn () => [$_GET['v'], $_POST['v'], $_COOKIE['v'], $_FILES['v'], $_REQUEST['v'], $_SERVER['v']];
$set = fn ($value) => $_GET['v'] = $_POST['v'] = $_COOKIE['v'] = $_FILES['v'] = $_REQUEST['v'] = $_SERVER['v'] = $value;

$set(0);
$alias = &$_GET;
[$a, $b] = [new Scope(), new Scope()];
$set(1);
say($a->run($all), $a->run($set, value: 2), $a->run($all), $b->run($all), $all(), $alias);
say('copies of its creator', $a->run(fn () => new Scope())->run($all));
say(Scope::getCurrent() === Scope::getRootScope(), $a->run('Scope::getCurrent') === $a);
say('root within', $a->run(fn () => Scope::getRootScope()->run($all)));
attempt(fn () => $a->run(fn () => throw new Exception('thrown')));
say($all());

say('unset', $b->run(function () {
    unset($_POST);
    return isset($_POST);
}), isset($_POST), $b->run(fn () => isset($_POST)));

$fiber = new Fiber(function () {
    while (true) {
        Fiber::suspend($_GET['v']);
    }
});
say('fiber', $a->run($fiber->start(...)), $fiber->resume(), $b->run($fiber->resume(...)), $_GET['v']);

say('tasks', Tasks::run(fn () => Tasks::all([
    $a->run(fn () => Tasks::spawn(fn () => [pause(), $_GET['v']][1])),
    Tasks::spawn(fn () => $_GET['v']),
    $b->run(fn () => Tasks::spawn(fn () => [pause(), $_GET['v']][1])),
    Tasks::spawn(fn () => [pause(), $_GET['v']][1]),
])));

$bound = $a->bind(fn ($x, $y) => [$x, $y, $_GET['v']]);
say('bound', $bound(y: 4, x: 3));
$count = 0;
$a->bind(fn (&$number) => $number++)($count);
say('by reference', $count);

attempt(fn () => clone $a);
attempt(fn () => serialize($a));

$weak = WeakReference::create($cyclic = new Scope());
$cyclic->run(fn () => $_SERVER['self'] = Scope::getCurrent());
unset($cyclic);
gc_collect_cycles();
say('collected', $weak->get());
?>
--EXPECT--
[0,0,0,0,0,0] 2 [2,2,2,2,2,2] [0,0,0,0,0,0] [1,1,1,1,1,1] {"v":1}
"copies of its creator" [2,2,2,2,2,2]
true true
"root within" [1,1,1,1,1,1]
Exception: thrown
[1,1,1,1,1,1]
"unset" false true false
"fiber" 2 2 2 1
"tasks" [2,1,0,1]
"bound" [3,4,2]
"by reference" 1
Error: Trying to clone an uncloneable object of class Scope
Exception: Serialization of 'Scope' is not allowed
"collected" null
