--TEST--
pg_* overlaps, and tasks share a connection safely
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['pgsql'], ['initdb', 'postgres']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/databases.php';

$server = Server::postgres();
$address = $server->conninfo();
$link = pg_connect($address);
$ask = fn ($text, ...$link) => pg_fetch_row(@pg_query(...[...$link, "SELECT '$text', pg_sleep(0.03)"]))[0];

show('default link', together(fn () => $ask('named', $link), fn () => $ask('implied')));
show('persistent', Scope::map(['a', 'b', 'c'], fn ($text) => $ask($text, pg_pconnect($address))));
show('sent, then read', Scope::map(['a', 'b'], function ($text) use ($link) {
    pg_send_query($link, "SELECT '$text'");
    Scope::sleep(0.02);
    $row = pg_fetch_row(pg_get_result($link));
    return [$row[0], pg_get_result($link)];
}));
$result = pg_query($link, 'SELECT 1');
show('a result that asks the server', together(fn () => $ask('own', $link), fn () => pg_field_type($result, 0)));

pg_query($link, 'CREATE TABLE notes (text TEXT)');
together(function () use ($link) {
    pg_query($link, 'BEGIN');
    pg_lo_close(pg_lo_open($link, pg_lo_create($link), 'w'));
    pg_field_type(pg_query($link, 'SELECT 1'), 0);
    Scope::sleep(0.02);
    pg_query($link, 'ROLLBACK');
}, fn () => pg_query($link, "INSERT INTO notes VALUES ('sibling')"));
show('results and large objects in a transaction', pg_fetch_all_columns(pg_query($link, 'SELECT * FROM notes')));

// The second task queues for its default link, while the third opens another and is still using it when the first ends.
$fresh = fn () => pg_connect($address, PGSQL_CONNECT_FORCE_NEW);
[$locker, $old] = [$fresh(), $fresh()];
pg_query($locker, 'SELECT pg_advisory_lock(1)');
show('default link replaced', together(
    fn () => pg_num_rows(pg_query($old, 'SELECT pg_advisory_lock(1)')),
    fn () => $ask('implied'),
    function () use ($fresh, $locker) {
        $new = $fresh();
        Scope::spawn(fn () => pg_query($locker, 'SELECT pg_advisory_unlock(1)'));
        return pg_fetch_row(pg_query($new, "SELECT 'named', pg_sleep(0.3)"))[0];
    },
));

show('closed by a sibling', together(
    fn () => $ask('done', $link),
    fn () => pg_close($link),
    fn () => outcome(fn () => $ask('late', $link))[0],
));

$connect = fn () => new PgDatabase(pg_connect($address, PGSQL_CONNECT_FORCE_NEW));
checkRules($server, $connect, 'pg_sleep');
?>
--EXPECT--
default link: ["named","implied"]
persistent: ["a","b","c"]
sent, then read: [["a",false],["b",false]]
a result that asks the server: ["own","int4"]
results and large objects in a transaction: ["sibling"]
default link replaced: [1,"implied","named"]
closed by a sibling: ["done",true,"Error: PostgreSQL connection has already been closed"]
checked
