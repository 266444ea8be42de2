--TEST--
pgsql's default connection is the task's
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['pgsql'], ['postgres']);
?>
--INI--
error_reporting=E_ALL & ~E_DEPRECATED
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/plain.php';

$server = Server::postgres();
$connect = fn ($name) => pg_connect($server->conninfo() . " application_name=$name");
$name = function () {
    try {
        return pg_fetch_result(pg_query('SHOW application_name'), 0, 0);
    } catch (Error $error) {
        return $error->getMessage();
    }
};
$others = fn ($count) => array_map(fn () => Scope::sleep(0), range(1, $count));

show('first opened in a task', together(
    fn () => [$others(1), $name()][1],
    fn () => [$connect('a'), $others(3), $name()][2],
    fn () => [$connect('b'), $others(3), $name()][2],
));
show('afterwards', $name());

$connect('main');
show('inherited', together(
    fn () => [$connect('a'), together($name, fn () => [$connect('b'), $name()][1]), $name()][1],
    fn () => [$others(3), $name()][1],
    fn () => [(new Fiber(fn () => $connect('fiber')))->start(), $name()][1],
));
show('as at the spawn', Scope::run(function () use ($connect, $name) {
    $early = Scope::spawn($name);
    $connect('body');
    return [$early->await(), Scope::spawn($name)->await()];
}));
show('what the body has opened stays', $name());

$links = Scope::map(['a', 'b'], fn ($name) => WeakReference::create($connect($name)));
show('left by ended tasks', array_map(fn ($link) => $link->get(), $links));

show('closed without a name', together(fn () => [pg_close(), $name()], fn () => [$others(3), $name()][1]));
show('still open', $name());

show('closed while a sibling needs it', Scope::run(function () use ($connect, $name) {
    $link = $connect('both');
    return Scope::spawn(fn () => [pg_close($connect('both')), $name()])->await() + [2 => $name()];
}));

$link = $connect('doomed');
show('closed by name', Scope::run(function () use ($link, $name) {
    $closer = Scope::spawn(fn () => [pg_close($link), $name()]);
    return [Scope::spawn(fn () => [$closer->await(), $name()][1])->await(), $closer->await()];
}));
show('escaping needs none', pg_escape_string("it's"));
show('for all', $name());
?>
--EXPECT--
first opened in a task: ["No PostgreSQL connection opened yet","a","b"]
afterwards: No PostgreSQL connection opened yet
inherited: [["a","b"],"main","fiber"]
as at the spawn: ["main","body"]
what the body has opened stays: body
left by ended tasks: [null,null]
closed without a name: [[true,"No PostgreSQL connection opened yet"],"body"]
still open: body
closed while a sibling needs it: [true,"No PostgreSQL connection opened yet","both"]
closed by name: ["No PostgreSQL connection opened yet",[true,"No PostgreSQL connection opened yet"]]
escaping needs none: it''s
for all: No PostgreSQL connection opened yet
