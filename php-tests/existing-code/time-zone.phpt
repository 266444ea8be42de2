--TEST--
The time zone is the task's
--INI--
date.timezone=UTC
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/plain.php';

$zone = fn () => substr(strrchr('/' . date_default_timezone_get(), '/'), 1);
$later = fn () => [Scope::sleep(0), Scope::sleep(0), $zone()][2];
$set = date_default_timezone_set(...);

// The setting counts only until a zone is chosen, so it comes first.
$configure = function ($name) use ($later, $zone) {
    $before = ini_set('date.timezone', $name);
    $seen = [$before, $later(), Scope::spawn($later)->await(), ini_get('date.timezone')];
    ini_set('date.timezone', $before);
    return [...$seen, $later(), ini_restore('date.timezone') ?? $later()];
};
ini_set('date.timezone', 'Europe/Oslo');
array_map(fn ($seen) => show('the setting', $seen), Scope::map(['Asia/Tokyo', 'Africa/Cairo'], $configure));
show('afterwards', [$zone(), ini_get('date.timezone')]);
Scope::run(fn () => ini_alter('date.timezone', 'Europe/Rome'));
show('set by the body', [$zone(), Scope::map([1], $later)[0], ini_restore('date.timezone') ?? $zone()]);

$format = function ($name) use ($set) {
    $set($name);
    usleep(1000);
    return [date('c', 0), mktime(0, 0, 0, 1, 1, 2000), strtotime('2000-01-01'), date_create('2000-06-01')->format('c')];
};
$names = ['Asia/Tokyo', 'America/Lima', 'UTC'];
$overlapped = Scope::map($names, $format);
show('on the same fibers', Scope::map($names, $later));
show('as in turn', $overlapped === array_map($format, $names));

show('as at the spawn', Scope::run(function () use ($set, $later) {
    $tasks = [Scope::spawn($later)];
    foreach (['Asia/Tokyo', 'Africa/Cairo'] as $name) {
        $set($name);
        $tasks[] = Scope::spawn($later);
    }
    $set('Europe/Oslo');
    return array_map(fn ($task) => $task->await(), $tasks);
}));
show('what the body has set stays', $zone());

show('siblings and children', together(function () use ($set, $later) {
    $set('Asia/Tokyo');
    $sibling = Scope::spawn($later);
    $children = together($later, fn () => $set('America/Lima'));
    Scope::run(fn () => $set('Africa/Cairo'));
    return [$sibling->await(), $children[0], $later()];
}, $later));

$fiber = new Fiber(function () use ($set, $zone) {
    while (true) {
        $set(Fiber::suspend($zone()));
    }
});
$fiber->start();
show('a Fiber is part of its resumer', together(
    fn () => [$fiber->resume('Asia/Tokyo'), $later()],
    fn () => [$later(), $fiber->resume('America/Lima'), $later()],
));
show('a bad name', together(fn () => [@$set('Nowhere'), $later()]));
show('a failure', [thrown(fn () => together(fn () => [$set('Asia/Tokyo'), throw new Exception()])), $zone()]);

$measure = function () use ($names, $format, $configure) {
    for ($round = 0; $round < 20; $round++) {
        [Scope::map($names, $format), Scope::map($names, fn ($name) => $configure(strrev(strrev($name))))];
    }
    return memory_get_usage();
};
$measure();
show('leaks', $measure() - $measure());

register_shutdown_function(fn () => show('at the end', $zone()));
?>
--EXPECT--
the setting: ["Europe/Oslo","Tokyo","Tokyo","Asia/Tokyo","Oslo","UTC"]
the setting: ["Europe/Oslo","Cairo","Cairo","Africa/Cairo","Oslo","UTC"]
afterwards: ["Oslo","Europe/Oslo"]
set by the body: ["Rome","Rome","UTC"]
on the same fibers: ["UTC","UTC","UTC"]
as in turn: true
as at the spawn: ["UTC","Tokyo","Cairo"]
what the body has set stays: Oslo
siblings and children: [["Tokyo","Tokyo","Cairo"],"Oslo"]
a Fiber is part of its resumer: [["Tokyo","Tokyo"],["Oslo","Lima","Lima"]]
a bad name: [[false,"Oslo"]]
a failure: ["Exception","Oslo"]
leaks: 0
at the end: Oslo
