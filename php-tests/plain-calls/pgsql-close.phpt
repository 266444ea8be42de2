--TEST--
Tasks that each call pg_connect() and pg_close() leave each other's link open
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['pgsql'], ['postgres']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/plain.php';

$server = Server::postgres();
$target = $server->conninfo();
show('answers', Scope::map([1, 2, 3], function ($number) use ($target, &$link) {
    $link = $own = pg_connect($target);
    usleep($number * 10_000);
    return [pg_fetch_result(pg_query($own, "SELECT $number"), 0, 0), pg_close($own)];
}));
show('the last one closes', thrown(fn () => pg_query($link, 'SELECT 1')));

$link = pg_connect($target);
$query = fn () => pg_fetch_result(pg_query($own = pg_connect($target), 'SELECT 1'), 0, 0) . pg_close($own);
show('sharing one that was open', together(function () use ($target) {
    $own = pg_connect($target);
    usleep(30_000);
    return pg_fetch_result(pg_query($own, 'SELECT 2'), 0, 0) . pg_close($own);
}, $query));
?>
--EXPECT--
answers: [["1",true],["2",true],["3",true]]
the last one closes: Error
sharing one that was open: ["21","11"]
