--TEST--
mysqli overlaps, and tasks share a connection safely
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['mysqli'], ['mariadbd']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/databases.php';

$server = Server::mariadb();
$open = fn ($prefix = '') => new mysqli($prefix . $server->host, 'test', '', 'test', $server->port);
$link = $open();

show('unbuffered', Scope::map([1, 3], function ($from) use ($link) {
    $result = $link->query("SELECT $from AS n UNION SELECT $from + 1", MYSQLI_USE_RESULT);
    foreach ($result as ['n' => $rows[]]) {
        Scope::sleep(0.01);
    }
    return $rows;
}));
show('prepared', Scope::map(['a', 'b'], function ($text) use ($link) {
    $statement = new mysqli_stmt($link, 'SELECT ?');
    $statement->execute([$text]);
    Scope::sleep(0.01);
    return $statement->get_result()->fetch_column();
}));
show('several results', Scope::map([1, 3], function ($from) use ($link) {
    $link->multi_query("SELECT $from; SELECT $from + 1");
    do {
        $rows[] = $link->store_result()->fetch_column();
        Scope::sleep(0.01);
    } while ($link->more_results() && $link->next_result());
    return $rows;
}));
show('poll', likeNative(function () use ($link) {
    $link->query('SELECT SLEEP(0.1)', MYSQLI_ASYNC);
    [$read, $error, $reject] = [[$link], [], []];
    return [mysqli::poll($read, $error, $reject, 30), $link->reap_async_query()->fetch_row()];
}));
$link->query("SELECT 'late', SLEEP(0.6)", MYSQLI_ASYNC);
show('an interrupted poll', [underDeadline(function () use ($link) {
    [$read, $error, $reject] = [[$link], [], []];
    return mysqli::poll($read, $error, $reject, 30);
}), $link->reap_async_query()->fetch_column()]);

$link->query('CREATE TABLE counts (n INT)');
$statements = ['INSERT INTO counts VALUES (1), (2)', 'nonsense', 'INSERT INTO counts VALUES (3)'];
show('own status', Scope::map($statements, function ($sql) use ($link) {
    thrown(fn () => $link->query($sql));
    Scope::sleep(0.05);
    return [mysqli_affected_rows($link), $link->errno, $link->sqlstate];
}));

show('persistent', Scope::map(['a', 'b'], fn ($x) => $open('p:')->query("SELECT '$x', SLEEP(0.02)")->fetch_column()));
show('closed by a sibling', together(
    fn () => $link->query("SELECT 'done', SLEEP(0.05)")->fetch_column(),
    fn () => $link->close(),
    fn () => outcome(fn () => $link->query('DO 1'))[0],
));

checkRules($server, fn () => new MysqliDatabase($open()), 'SLEEP');
?>
--EXPECT--
unbuffered: [["1","2"],["3","4"]]
prepared: ["a","b"]
several results: [["1","2"],["3","4"]]
poll: native, cooperates
an interrupted poll: ["timed out","late"]
own status: [[2,0,"00000"],[-1,1064,"42000"],[1,0,"00000"]]
persistent: ["a","b"]
closed by a sibling: ["done",true,"Error: mysqli object is already closed"]
checked
