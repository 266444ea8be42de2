--TEST--
ext-sockets and the datagram calls of streams cooperate, with native results
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['sockets']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/plain.php';

function pair(int $type = SOCK_STREAM): array
{
    socket_create_pair(AF_UNIX, $type, 0, $pair);
    return $pair;
}

$reads = [
    'read' => fn ($socket) => socket_read($socket, 9),
    'read line' => fn ($socket) => socket_read($socket, 9, PHP_NORMAL_READ),
    'recv' => fn ($socket) => [socket_recv($socket, $bytes, 3, MSG_WAITALL), $bytes][1],
    'recvfrom' => fn ($socket) => [socket_recvfrom($socket, $bytes, 9, 0, $from), $bytes][1],
    'recvmsg' => function ($socket) {
        $message = ['buffer_size' => 9, 'controllen' => 64];
        return socket_recvmsg($socket, $message) ? $message['iov'][0] : false;
    },
];
foreach ($reads as $name => $read) {
    [$near, $far] = pair();
    $report = [underDeadline(fn () => $read($near))];
    $report[] = together(fn () => $read($near), fn () => socket_write($far, "hi\n"))[0];
    socket_set_option($near, SOL_SOCKET, SO_RCVTIMEO, ['sec' => 0, 'usec' => 20_000]);
    show($name, $name === 'read line' ? $report : [...$report, likeNative(fn () => $read($near))]);
}

$big = str_repeat('x', 2_000_000);
$writes = [
    'write' => fn ($socket) => socket_write($socket, $big),
    'send' => fn ($socket) => socket_send($socket, $big, strlen($big), 0),
    'sendmsg' => fn ($socket) => socket_sendmsg($socket, ['iov' => ['head', substr($big, 4)]]),
];
foreach ($writes as $name => $write) {
    [$near, $far] = pair();
    show($name, together(fn () => $write($near), fn () => socket_recv($far, $bytes, strlen($big), MSG_WAITALL)));
}

[$listener, $client] = [socket_create(AF_INET, SOCK_STREAM, 0), socket_create(AF_INET, SOCK_STREAM, 0)];
socket_bind($listener, '127.0.0.1');
socket_listen($listener);
socket_getsockname($listener, $host, $port);
[$server] = together(fn () => socket_accept($listener), fn () => socket_connect($client, 'localhost', $port));
show('select', likeNative(function () use ($client) {
    [$read, $none] = [[$client], null];
    return socket_select($read, $none, $none, 0, 20_000);
}));
show('own answers', together(
    fn () => Scope::map(
        ['a', 'b'],
        fn ($x) => socket_write($client, $x) . socket_read($client, 1) . socket_read($client, 1),
    ),
    fn () => array_map(function () use ($server) {
        socket_write($server, $letter = socket_read($server, 1));
        usleep(10_000);
        socket_write($server, $letter);
    }, [1, 2]),
)[0]);
show('closed under a reader', together(
    fn () => thrown(fn () => @socket_read($server, 1)),
    fn () => socket_close($server),
));
socket_close($listener);
show('refused', strtok(likeNative(fn () => socket_connect(socket_create(AF_INET, SOCK_STREAM, 0), $host, $port)), ','));

$inbox = stream_socket_server('udp://127.0.0.1:0', flags: STREAM_SERVER_BIND);
$outbox = stream_socket_client('udp://' . stream_socket_get_name($inbox, false));
show('datagram', together(
    fn () => [stream_socket_recvfrom($inbox, 9, 0, $from), $from === stream_socket_get_name($outbox, false)],
    fn () => stream_socket_sendto($outbox, 'hi'),
));
?>
--EXPECT--
read: ["timed out","hi\n","native, cooperates"]
read line: ["timed out","hi\n"]
recv: ["timed out","hi\n","native, cooperates"]
recvfrom: ["timed out","hi\n","native, cooperates"]
recvmsg: ["timed out","hi\n","native, cooperates"]
write: [2000000,2000000]
send: [2000000,2000000]
sendmsg: [2000000,2000000]
select: native, cooperates
own answers: ["1aa","1bb"]
closed under a reader: [false,null]
refused: native
datagram: [["hi",true],2]
