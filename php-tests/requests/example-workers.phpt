--TEST--
The example server replaces a worker that has ended, and drains on SIGTERM
--EXTENSIONS--
pcntl
posix
--FILE--
<?php
use function Phaenon\Tests\{eventually, process_status, signal_process};

require __DIR__ . '/../support/request.php';
require __DIR__ . '/../support/processes.php';
require __DIR__ . '/../support/http-server.php';

$root = scratch_directory();
file_put_contents("$root/pid.php", '<?php echo getmypid();');
file_put_contents("$root/fatal.php", '<?php class Twice {} if (true) { class Twice {} }');
file_put_contents("$root/slow.php", '<?php touch("begun"); while (!file_exists("go")) { usleep(1000); } echo "whole";');
$server = __DIR__ . '/../../examples/http-server/server.php';
$address = start_http_server(['display_errors' => 0], $server, '127.0.0.1:0', $root, '2');
$ask = function (string $page) use ($address) {
    fwrite($socket = stream_socket_client($address), http_request("GET /$page.php"));
    return $socket;
};

$supervisor = (int) process_status((int) http_response($ask('pid'))[2])[1];
$workers = fn () => array_filter(
    array_map(fn ($path) => (int) basename($path), glob('/proc/[0-9]*')),
    fn ($pid) => ($status = process_status($pid)) && $status[0] !== 'Z' && (int) $status[1] === $supervisor,
);
eventually(fn () => count($workers()) === 2);
$before = $workers();
echo http_response($ask('fatal'))[0], "\n";
var_dump(eventually(fn () => count($now = $workers()) === 2 && count(array_diff($now, $before)) === 1));

[$idle, $busy] = [$ask('pid'), $ask('slow')];
http_response($idle);
eventually(fn () => file_exists("$root/begun"));
signal_process($supervisor, SIGTERM);
var_dump(stream_get_contents($idle), eventually(fn () => !@stream_socket_client($address)));
touch("$root/go");
echo http_response($busy)[2], "\n";
var_dump(eventually(fn () => !Phaenon\Tests\is_running($supervisor)));
?>
--EXPECT--
500
bool(true)
string(0) ""
bool(true)
whole
bool(true)
