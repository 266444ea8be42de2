--TEST--
A cancelled session call leaves no lock in Redis, and gives up on a lock or a server that keeps it waiting
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['redis', 'session'], ['redis-server']);
?>
--INI--
redis.session.locking_enabled=1
redis.session.lock_retries=-1
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/plain.php';
require __DIR__ . '/../support/sapi-hosts.php';

$relay = ($server = Server::redis())->withLatency();
$redis = $server->phpredis();
$visit = fn () => (new \Scope())->run(fn () => phasync\hooked\sapi(function () use ($relay) {
    session_id('shared');
    session_start(['save_handler' => 'redis', 'save_path' => $relay->url('', 'tcp')]);
    $_SESSION['seen'] = hrtime(true);
    session_write_close();
}, new Host()));

$left = 0;
foreach (range(0.0002, 0.012, 0.0002) as $seconds) {
    thrown(fn () => Scope::run($visit, timeout: $seconds));
    $left += $redis->del('PHPREDIS_SESSION:shared_LOCK');
}
$redis->set('PHPREDIS_SESSION:shared_LOCK', 'another process');
$locked = [underDeadline($visit), $redis->get('PHPREDIS_SESSION:shared_LOCK')];
$relay->hold();
$silent = underDeadline($visit);
$start = microtime(true);
thrown(fn () => Scope::run($visit, timeout: 0.02, grace: 0.02));
$took = microtime(true) - $start;

show('locks left', $left);
show('locked by another', $locked);
show('a silent server', $silent);
show('a hard deadline ends it before the 500 ms are over', $took < 0.5);
?>
--EXPECT--
locks left: 0
locked by another: ["timed out","another process"]
a silent server: timed out
a hard deadline ends it before the 500 ms are over: true
