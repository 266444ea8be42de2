--TEST--
Requests that wait for one session's lock in Redis or memcached let its holder run, also from __get
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['redis', 'memcached', 'session'], ['redis-server', 'memcached']);
?>
--INI--
redis.session.locking_enabled=1
redis.session.lock_retries=-1
memcached.sess_lock_wait_min=5
memcached.sess_lock_retries=100
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/servers.php';
require __DIR__ . '/../support/request.php';

$lazy = new class () {
    public function __get($name)
    {
        return session_start();
    }
};
$visit = fn (Closure $start) => fn () => (new \Scope())->run(fn () => phasync\hooked\sapi(function () use ($start) {
    session_id('shared');
    $start();
    $visits = $_SESSION['visits'] ?? 0;
    Scope::sleep(0.03);
    $_SESSION['visits'] = $visits + 1;
    session_write_close();
    return $visits + 1;
}, new Host()));

$results = [];
foreach (['redis' => Server::redis(), 'memcached' => Server::memcached()] as $handler => $server) {
    ini_set('session.save_handler', $handler);
    ini_set('session.save_path', $handler === 'redis' ? $server->url('', 'tcp') : "$server->host:$server->port");
    $later = fn (Closure $task) => fn () => Scope::sleep(0.015) ?? $task();
    $plain = $visit(session_start(...));
    $race = fn (Closure $second) => Scope::map([$plain, $later($second)], fn ($task) => $task());
    $results[$handler] = [$race($plain), $race($visit(fn () => $lazy->session))];
}
echo json_encode($results);
?>
--EXPECT--
{"redis":[[1,2],[3,4]],"memcached":[[1,2],[3,4]]}
