--TEST--
The crawler example visits each page once, two at a time on each host
--SKIPIF--
<?php
require __DIR__ . '/../support/plain.php';
needs(['pcntl']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/plain.php';
$listeners = [stream_socket_server('tcp://127.0.0.1:0'), stream_socket_server('tcp://127.0.0.1:0')];
$hosts = array_map(fn ($listener) => 'http://' . stream_socket_get_name($listener, false), $listeners);
$open = $most = [0, 0];
$visits = [];

// Page N links to the first, and to pages 3N-1 to 3N+1, which alternate between the hosts. Page 40 is missing.
$answer = function (int $host, $client) use ($hosts, &$open, &$most, &$visits) {
    $visits[] = $page = (int) substr(stream_get_line($client, 4096, "\r\n\r\n"), strlen('GET /'));
    $most[$host] = max($most[$host], ++$open[$host]);
    Scope::sleep(0.02);
    $links = $page <= 13 ? [1, ...range(3 * $page - 1, 3 * $page + 1)] : [];
    $body = implode(array_map(fn ($to) => "<a href=\"{$hosts[$to % 2]}/$to\">", $links));
    $open[$host]--;
    fwrite($client, 'HTTP/1.0 ' . ($page === 40 ? 404 : 200) . " -\r\n\r\n$body");
    fclose($client);
};
$serve = fn (int $host) => function () use ($host, $listeners, $answer) {
    while ($client = stream_socket_accept($listeners[$host], 60)) {
        Scope::spawn(fn () => $answer($host, $client));
    }
};
$command = php_words(__DIR__ . '/../../examples/crawler.php', "$hosts[0]/2", "$hosts[1]/1");
$output = Scope::first([$serve(0), $serve(1), fn () => shell_exec($command)]);

sort($visits);
show('each once', $visits === range(1, 40));
show('most at once', $most);
show('reported', [substr_count($output, "\n"), substr_count($output, "failed $hosts[0]/40")]);
?>
--EXPECT--
each once: true
most at once: [2,2]
reported: [40,1]
