--TEST--
phpredis works again after an interruption at any byte of a reply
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
// A relay in this process, which passes on only so many bytes of the answer to MGET.
$listener = stream_socket_server("tcp://$server->host:0");
$relay = function ($client, int $limit, Closure $stalled) use ($server) {
    $redis = stream_socket_client($server->url('', 'tcp'));
    while (($question = @fread($client, 1024)) != '') {
        fwrite($redis, $question);
        $isCut = str_contains($question, 'MGET');
        fwrite($client, substr(fread($redis, 1024), 0, $isCut ? $limit : null));
        $isCut && $stalled();
    }
};
$outcomes = [];
for ($limit = 0; $limit < strlen("*2\r\n$5\r\nvalue\r\n$5\r\nvalue\r\n"); $limit++) {
    $source = new Amp\DeferredCancellation();
    $outcomes[] = json_encode(Scope::first([
        function () use ($listener, $relay, $limit, $source) {
            while ($client = stream_socket_accept($listener, -1)) {
                $relay($client, $limit, $source->cancel(...));
            }
        },
        function () use ($listener, $server, $source) {
            $redis = new Redis();
            $redis->connect($server->host, parse_url(stream_socket_get_name($listener, false), PHP_URL_PORT));
            $redis->setOption(Redis::OPT_PREFIX, 'own:');
            $redis->select(3);
            $redis->set('key', 'value');
            $cut = fn () => Scope::run(fn () => $redis->mget(['key', 'key']), cancellation: $source->getCancellation());
            return [thrown($cut), thrown(fn () => $redis->get('key'))];
        },
    ]));
}
show('outcomes', implode(' ', array_unique($outcomes)));
?>
--EXPECT--
outcomes: ["Amp\\CancelledException","value"]
