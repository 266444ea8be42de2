--TEST--
pg_send_* lets others run while it sends much, and can be cancelled
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['pgsql', 'posix'], ['postgres']);
?>
--FILE--
<?php
require __DIR__ . '/../support/plain.php';

$server = Server::postgres();
$large = str_repeat('x', 12_000_000);
$calls = [
    'query' => fn ($link) => pg_send_query($link, "SELECT length('$large')"),
    'parameters' => fn ($link) => pg_send_query_params($link, 'SELECT length($1)', [$large]),
];
foreach ($calls as $name => $send) {
    $link = pg_connect($server->conninfo(), PGSQL_CONNECT_FORCE_NEW);
    // The server reads nothing until the sibling has run.
    posix_kill($backend = pg_get_pid($link), SIGSTOP);
    show($name, together(
        fn () => [$send($link), pg_fetch_result(pg_get_result($link), 0, 0), pg_get_result($link)],
        fn () => posix_kill($backend, SIGCONT),
    ));
    posix_kill($backend, SIGSTOP);
    show('deadline', underDeadline(fn () => $send($link)));
    posix_kill($backend, SIGCONT);
    show('closed afterwards', @pg_query($link, 'SELECT 1'));
}
?>
--EXPECT--
query: [[true,"12000000",false],true]
deadline: timed out
closed afterwards: false
parameters: [[true,"12000000",false],true]
deadline: timed out
closed afterwards: false
