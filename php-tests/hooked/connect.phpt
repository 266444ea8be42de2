--TEST--
stream_socket_client and fsockopen are identical to native
--EXTENSIONS--
openssl
--INI--
phaenon.plain_calls=0
--FILE--
<?php

namespace Phaenon\Tests;

require __DIR__ . '/../support/compare.php';

[$tcpServer, $tcp] = listen();
[$unixServer, $unix] = listen('unix');
[$udpServer, $udp] = listen('udp');
[$backlog, $congested] = congested();
$refused = listen()[1];
putenv('SSL_CERT_FILE=' . certificate());

$both = fn ($address, $timeout = 20) => function ($stream_socket_client, $fsockopen, $peer) use ($address, $timeout) {
    $to = fn () => is_string($address) ? $address : $address($peer);
    $state = fn ($stream, ...$error) => $stream ? stream_get_meta_data($stream)['blocked'] : $error;
    return [
        $state($stream_socket_client($to(), $code, $message, $timeout), $code, $message),
        $state($fsockopen($to(), -1, $code, $message, $timeout), $code, $message),
    ];
};
$tls = fn ($scheme, ...$steps) => function ($peer) use ($scheme, $steps) {
    $address = $peer->ask(['listen', $scheme, certificate()]);
    $peer->later(...$steps);
    return 'tls://localhost' . strrchr($address, ':');
};

compare([], [
    'tcp' => $both($tcp),
    'by name' => $both(str_replace('127.0.0.1', 'localhost', $tcp)),
    'unix' => $both($unix),
    'udp' => $both($udp),
    'refused' => $both($refused),
    'no such socket' => $both('unix:///nonexistent'),
    'no such transport' => fn ($stream_socket_client) => $stream_socket_client('pigeon://localhost:1'),
    'no port' => $both('tcp://localhost'),
    'timeout' => $both($congested, 0.03),
    'timeout in the handshake' => $both('tls' . strstr($tcp, ':'), 0.1),
    'above 1023' => fn ($stream_socket_client) => [low_descriptors(), $stream_socket_client($tcp)][1],
    'asynchronous' => fn ($stream_socket_client)
        => $stream_socket_client($congested, flags: STREAM_CLIENT_CONNECT | STREAM_CLIENT_ASYNC_CONNECT),
    'waiting in the handshake' => fn ($stream_socket_client, $peer)
        => fread($stream_socket_client($tls('tls', ['accept'], 'hi')($peer)), 2),
    'waiting in the handshake of fsockopen' => fn ($fsockopen, $peer)
        => fread($fsockopen($tls('tls', ['accept'], 'hi')($peer)), 2),
    'waiting in a handshake with a stranger' => fn ($stream_socket_client, $peer)
        => $stream_socket_client(str_replace('localhost', '127.0.0.1', $tls('tls', ['accept'])($peer))),
    'waiting in a handshake without TLS' => fn ($stream_socket_client, $peer)
        => $stream_socket_client($tls('tcp', ['accept'], "220 no TLS here\r\n")($peer)),
    'waiting for room in the backlog' => function ($stream_socket_client, $peer) {
        $first = stream_socket_client($address = $peer->ask(['congest']));
        $peer->later(['accept']);
        return $stream_socket_client($address);
    },
]);
?>
--EXPECT--
tcp: [true,true]
by name: [true,true]
unix: [true,true]
udp: [true,true]
refused: [[111,"Connection refused"],[111,"Connection refused"]], warns
no such socket: [[2,"No such file or directory"],[2,"No such file or directory"]], warns
no such transport: false, warns
no port: [[0,"Failed to parse address \"localhost\""],[0,"Failed to parse address \"localhost\""]], warns
timeout: [[110,"Connection timed out"],[110,"Connection timed out"]], warns
timeout in the handshake: [[0,""],[0,""]], warns
above 1023: "resource (stream)"
asynchronous: "resource (stream)"
waiting in the handshake: "hi"
waiting in the handshake of fsockopen: "hi"
waiting in a handshake with a stranger: false, warns
waiting in a handshake without TLS: false, warns
waiting for room in the backlog: "resource (stream)"
