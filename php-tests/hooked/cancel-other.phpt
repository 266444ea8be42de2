--TEST--
Sleeps, selects, connects, accepts and locks are cancelled without a trace
--EXTENSIONS--
openssl
--FILE--
<?php

namespace Phaenon\Tests;

use Phaenon\Concurrent\Scope;
use phasync\hooked;

require __DIR__ . '/../support/faults.php';

[$reader, $writer] = pair();
[$server, $address] = listen();
[$silent, $silentAddress] = listen();
[$tlsServer, $tlsAddress] = listen('tls', tls_context());
[$backlog, $congested] = congested();
$udp = stream_socket_client(($udpServer = listen('udp'))[1]);
$holder = file_with('');
$contender = fopen(stream_get_meta_data($holder)['uri'], 'r');
flock($holder, LOCK_EX);
$sets = [['kept' => $reader], null, [$reader]];
$calls = [
    'sleep' => fn () => hooked\sleep(100),
    'the longest sleep' => fn () => hooked\time_nanosleep(PHP_INT_MAX, 999_999_999),
    'usleep' => fn () => hooked\usleep(100_000_000),
    'time_sleep_until' => fn () => hooked\time_sleep_until(time() + 100),
    'stream_select' => fn () => hooked\stream_select($sets[0], $sets[1], $sets[2], null),
    'the longest stream_select' => fn () => hooked\stream_select($sets[0], $sets[1], $sets[2], PHP_INT_MAX),
    'fread on UDP' => fn () => hooked\fread($udp, 1),
    'stream_socket_accept' => fn () => hooked\stream_socket_accept($server, -1),
    'stream_socket_client' => fn () => hooked\stream_socket_client($congested),
    'fsockopen' => fn () => hooked\fsockopen($congested),
    'a name lookup or the connect after it' => fn ()
        => hooked\fsockopen(str_replace('127.0.0.1', 'localhost', $congested)),
    'a client handshake' => fn () => hooked\stream_socket_client(str_replace('tcp:', 'tls:', $silentAddress)),
    'a server handshake' => fn () => [
        stream_socket_client(str_replace('tls:', 'tcp:', $tlsAddress)),
        hooked\stream_socket_accept($tlsServer),
    ],
];

set_error_handler(fn ($level, $text) => error_reporting() & $level && print("stray warning: $text\n"));
cancel(fn () => hooked\fgets($reader)); // opens the reactor
$descriptors = open_descriptors();
foreach ($calls as $name => $call) {
    echo "$name: ", cancel($call, fn () => Scope::sleep(0.01)), "\n";
}
echo 'descriptors leaked: ', eventually(fn () => open_descriptors() <= $descriptors) ? 'none' : 'some', "\n";

$client = stream_socket_client($address);
echo 'the server still accepts: ', beside_sibling(fn () => is_blocking(hooked\stream_socket_accept($server))), "\n";

echo 'flock: ', cancel(fn () => hooked\flock($contender, LOCK_EX)), "\n";
flock($holder, LOCK_UN);
Scope::run(fn () => Scope::sleep(0.1));
echo 'the cancelled request took no lock: ', show(flock($holder, LOCK_EX | LOCK_NB)), "\n";
?>
--EXPECTF--
sleep: cancelled
the longest sleep: cancelled
usleep: cancelled
time_sleep_until: cancelled
stream_select: cancelled
the longest stream_select: cancelled
fread on UDP: cancelled
stream_socket_accept: cancelled
stream_socket_client: cancelled
fsockopen: cancelled
a name lookup or the connect after it: cancelled
a client handshake: cancelled
a server handshake: cancelled
descriptors leaked: none
the server still accepts: true, %s
flock: cancelled
the cancelled request took no lock: true
