<?php

/** Runs in its own network and mount namespaces, where it is also the only name server. */

use Phaenon\Concurrent\Scope;

use function Phaenon\Tests\signal_process;

require __DIR__ . '/plain.php';
require __DIR__ . '/processes.php';

/** Answers "N.test" with 127.0.0.N, once $together questions are open. Other names do not exist. */
function serve($socket, int $together): void
{
    for ($open = []; count($open) < $together;) {
        $open[] = [stream_socket_recvfrom($socket, 512, 0, $from), $from];
    }
    foreach ($open as [$query, $from]) {
        $question = substr($query, 12, strpos($query, "\0", 12) - 7);
        $number = (int) substr($question, 1, ord($question[0]));
        $type = unpack('n', $question, strlen($question) - 4)[1];
        $data = [1 => "\x7f\0\0" . chr($number), 12 => "\4host\4test\0", 15 => "\0\5\4mail\4test\0"][$type] ?? '';
        $record = $number && $data ? pack('nnnNn', 0xc00c, $type, 1, 60, strlen($data)) . $data : '';
        $head = substr($query, 0, 2) . pack('n5', $number ? 0x8180 : 0x8183, 1, $record ? 1 : 0, 0, 0);
        stream_socket_sendto($socket, $head . $question . $record, 0, $from);
    }
}

$socket = stream_socket_server('udp://127.0.0.1:53', flags: STREAM_SERVER_BIND);
if (($child = pcntl_fork()) === 0) {
    while (true) {
        serve($socket, 1);
    }
}
$lookups = [
    'gethostbyname' => fn ($n) => gethostbyname("$n.test"),
    'gethostbynamel' => fn ($n) => gethostbynamel("$n.test"),
    'gethostbyaddr' => fn ($n) => gethostbyaddr("127.0.9.$n"),
    'dns_get_record' => fn ($n) => array_column(dns_get_record("$n.test", DNS_A), 'ip'),
    'checkdnsrr' => fn ($n) => checkdnsrr("$n.test", 'A'),
    'getmxrr' => fn ($n) => [getmxrr("$n.test", $hosts), $hosts][1],
];
foreach ($lookups as $name => $lookUp) {
    show($name, array_map(fn ($n) => explode(',', likeNative(fn () => $lookUp($n)))[0], [7, 0]));
}
signal_process($child, SIGKILL);
pcntl_waitpid($child, $status);

foreach ($lookups as $name => $lookUp) {
    show($name, together(fn () => Scope::map([2, 3], $lookUp), fn () => serve($socket, 2))[0]);
}
show('deadline', array_unique(array_map(fn ($lookUp) => underDeadline(fn () => $lookUp(4)), array_values($lookups))));
