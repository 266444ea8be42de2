--TEST--
A subscription that was ended from outside leaves nothing behind for the next
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['redis'], ['redis-server']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/plain.php';

$server = Server::redis();
$connect = function () use ($server) {
    $redis = $server->phpredis();
    $redis->select(2);
    return $redis;
};
$publisher = $connect();
$publisher->set('mine', 'kept');
$endings = [
    'deadline' => fn ($redis, $listen) => underDeadline($listen),
    'close' => fn ($redis, $listen) => together(
        fn () => thrown($listen),
        fn () => [usleep(20_000), $redis->close()][1],
    )[0],
];

foreach (['subscribe', 'psubscribe'] as $method) {
    foreach ($endings as $name => $end) {
        $redis = $connect();
        $first = $end($redis, fn () => $redis->$method(['old', 7], 'max'));
        $heard = null;
        $hear = function (...$arguments) use (&$heard) {
            $heard = end($arguments);
        };
        together(function () use ($redis, $method, $hear) {
            thrown(fn () => $redis->$method(['new'], $hear)) === RedisException::class || $hear('returned at once');
        }, function () use ($redis, $publisher, &$heard) {
            while (!$heard) {
                $publisher->publish('new', 'text');
                Scope::sleep(0.002);
            }
            $redis->close();
        });
        show("$method, $name", [$first, $heard, $redis->get('mine')]);
    }
}
?>
--EXPECT--
subscribe, deadline: ["timed out","text","kept"]
subscribe, close: ["RedisException","text","kept"]
psubscribe, deadline: ["timed out","text","kept"]
psubscribe, close: ["RedisException","text","kept"]
