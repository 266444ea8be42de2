--TEST--
The worker example names the job in each line, drains on SIGTERM, and loses no job
--SKIPIF--
<?php
require __DIR__ . '/../support/plain.php';
needs(['pcntl', 'redis'], ['redis-server']);
?>
--FILE--
<?php
require __DIR__ . '/../support/plain.php';
$server = Server::redis()->withLatency();
$redis = $server->phpredis();
$jobs = array_map(fn ($id) => json_encode(['id' => $id, 'seconds' => 0.3]), range(1, 200));
$redis->lPush('jobs', 'not JSON', ...$jobs);

$command = 'exec ' . php_words(__DIR__ . '/../../examples/worker.php', $server->host, $server->port);
$worker = proc_open($command, [1 => ['pipe', 'w']], $pipes);
for ($log = ''; !str_contains($log, '[12] started') && !feof($pipes[1]);) {
    $log .= fgets($pipes[1]);
}
proc_terminate($worker);
$log .= stream_get_contents($pipes[1]);
show('status', proc_close($worker));

$ids = function (string $event) use ($log) {
    preg_match_all("/^\[(\d+)] $event$/m", $log, $lines);
    sort($lines[1]);
    return array_map('intval', $lines[1]);
};
$left = array_map(fn ($job) => json_decode($job)->id, array_reverse($redis->lRange('jobs', 0, -1)));
show('overlaps', strpos($log, '[2] started') < strpos($log, '[1] done'));
show('finished what it began', $ids('started') === $ids('done'));
show('left the rest', $left && [...$ids('done'), ...$left] === range(1, 200));
show('taken and failed', [$redis->lRange('jobs:taken', 0, -1), $redis->lRange('jobs:failed', 0, -1)]);
show('other lines', array_values(preg_grep('/^\[-]/', explode("\n", $log))));
?>
--EXPECT--
status: 0
overlaps: true
finished what it began: true
left the rest: true
taken and failed: [[],["not JSON"]]
other lines: ["[-] failed: not JSON: Syntax error","[-] draining"]
