--TEST--
mysqli's status outlasts a sibling that frees a statement
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['mysqli'], ['mariadbd']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/plain.php';

$server = Server::mariadb();
mysqli_report(MYSQLI_REPORT_OFF);
$db = $server->mysqli();
$db->query('CREATE TABLE t (i INT)');
foreach (['INSERT INTO t VALUES (1), (2)', 'SELECT * FROM nowhere'] as $sql) {
    foreach (['dropped' => fn () => null, 'closed' => fn ($statement) => $statement->close()] as $how => $free) {
        show($how, Scope::run(function () use ($db, $sql, $free) {
            $statements = [Scope::spawn(fn () => new ArrayObject([$db->prepare('SELECT 1')]))->await()];
            $db->query($sql);
            Scope::spawn(fn () => $free($statements[0]->exchangeArray([])[0]) && false)->await();
            return [$db->affected_rows, $db->errno, mysqli_errno($db)];
        }));
    }
}

// The statement is dropped during the query, and freed as the asker next waits.
$statement = $db->prepare('SELECT 1');
show('put off', together(
    fn () => [$db->query('INSERT INTO t SELECT SLEEP(0.02)'), usleep(1000), $db->affected_rows][2],
    function () use (&$statement) {
        $statement = null;
    },
)[0]);
?>
--EXPECT--
dropped: [2,0,0]
closed: [2,0,0]
dropped: [-1,1146,1146]
closed: [-1,1146,1146]
put off: 1
