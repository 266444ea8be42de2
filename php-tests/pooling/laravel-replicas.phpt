--TEST--
With phaenon/laravel and a read connection, each task reads from the server that it would read from alone
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Illuminate', 'GuzzleHttp');
?>
--FILE--
<?php
use Illuminate\Support\Facades\DB;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/packages.php';
require __DIR__ . '/../support/laravel.php';
$config = laravel($site = Site::start())['config'];
$site->connect()->exec('CREATE DATABASE replica');
$main = $config['database.connections.main'];
$config['database.connections.split'] = $split = $main + ['read' => ['database' => 'replica'], 'write' => []];
$config['database.connections.sticky'] = $split + ['sticky' => true];

$sql = 'SELECT ' . ($site->driver === 'mysql' ? 'DATABASE()' : 'current_database()') . ' AS name';
$server = fn ($db) => $db->selectOne($sql)->name === 'replica' ? 'replica' : 'primary';
$order = fn ($db, $item) => $db->table('orders')->insertGetId(['item' => $item]);

$db = DB::connection('split');
show('reads', $site->overlap(fn () => $server($db)));
show('beside a transaction', race(
    fn () => $db->transaction(fn () => [Scope::map([1, 2], fn () => $server($db)), after(60)][0]),
    fn () => after(30) ?? $server($db),
));
$ids = fan(range('a', 'l'), fn ($item) => [$order($db, $item), $server($db)][0]);
$found = fan($ids, fn ($id) => $db->table('orders')->useWritePdo()->find($id)->item);
show('insert ids', $found === range('a', 'l') && $site->takeOrders() === $found);
show('a sibling reconnects', race(
    fn () => $db->transaction(fn () => [$order($db, 'before'), after(40), $order($db, 'after'), $server($db)][3]),
    fn () => after(20) ?? [DB::reconnect('split'), $server($db)][1],
    fn () => [$db->select($site->sleepSql(0.04)), $server($db)][1],
));
show('stored', $site->takeOrders());
show('a deadline', [underDeadline(fn () => $db->select($site->sleepSql(30))), $server($db)]);

$db = DB::connection('sticky');
show('before a write', $site->overlap(fn () => $server($db)));
show('after a write', fan([1, 2], fn () => [$order($db, 'new'), $server($db)][1]));
show("after a child's write", $server($db));
?>
--EXPECT--
reads: ["replica","replica","replica"]
beside a transaction: [["primary","primary"],"replica"]
insert ids: true
a sibling reconnects: ["primary","replica","replica"]
stored: ["after","before"]
a deadline: ["timed out","replica"]
before a write: ["replica","replica","replica"]
after a write: ["primary","primary"]
after a child's write: primary
