--TEST--
stream_socket_accept is identical to native
--EXTENSIONS--
openssl
--INI--
phaenon.plain_calls=0
--FILE--
<?php

namespace Phaenon\Tests;

require __DIR__ . '/../support/compare.php';

$accept = function ($function, $server, $timeout) {
    $client = $function($server, $timeout, $name);
    $host = strstr("$name:", ':', true);
    return $client ? [fread($client, 2), stream_get_meta_data($client)['blocked'], $host] : $client;
};
$cases = [];
foreach (['tcp', 'unix'] as $scheme) {
    $cases["ready, $scheme"] = function ($stream_socket_accept, $peer) use ($accept, $scheme) {
        [$server, $address] = listen($scheme);
        $peer->now(['connect', $address], 'hi');
        return $accept($stream_socket_accept, $server, 20);
    };
}
foreach (['tcp', 'unix', 'tls'] as $scheme) {
    $cases["waiting, $scheme"] = function ($stream_socket_accept, $peer) use ($accept, $scheme) {
        [$server, $address] = listen($scheme, tls_context());
        $peer->later(['connect', $address, certificate()], 'hi');
        return $accept($stream_socket_accept, $server, -1);
    };
}
compare([], $cases + [
    'waiting, non-blocking' => function ($stream_socket_accept, $peer) use ($accept) {
        [$server, $address] = listen();
        $peer->later(['connect', $address], 'hi');
        return $accept($stream_socket_accept, non_blocking($server), 20);
    },
    'waiting, above 1023' => function ($stream_socket_accept, $peer) use ($accept) {
        $taken = low_descriptors();
        [$server, $address] = listen();
        $peer->later(['connect', $address], 'hi');
        return $accept($stream_socket_accept, $server, 20);
    },
    'waiting in a handshake that fails' => function ($stream_socket_accept, $peer) use ($accept) {
        [$server, $address] = listen('tls', tls_context());
        $peer->now(['connect', str_replace('tls:', 'tcp:', $address)]);
        $peer->later("GET / HTTP/1.0\r\n\r\n");
        return $accept($stream_socket_accept, $server, 20);
    },
    'timeout' => fn ($stream_socket_accept) => $accept($stream_socket_accept, listen()[0], 0.02),
    'no time' => fn ($stream_socket_accept) => $accept($stream_socket_accept, listen()[0], 0),
    'not listening' => fn ($stream_socket_accept) => $accept($stream_socket_accept, pair()[0], 0.02),
    'file' => fn ($stream_socket_accept) => $accept($stream_socket_accept, file_with(''), 0.02),
    'closed' => fn ($stream_socket_accept) => $accept($stream_socket_accept, closed(), 0),
]);
?>
--EXPECT--
ready, tcp: ["hi",true,"127.0.0.1"]
ready, unix: ["hi",true,""]
waiting, tcp: ["hi",true,"127.0.0.1"]
waiting, unix: ["hi",true,""]
waiting, tls: ["hi",true,"127.0.0.1"]
waiting, non-blocking: ["hi",true,"127.0.0.1"]
waiting, above 1023: ["hi",true,"127.0.0.1"]
waiting in a handshake that fails: false, warns
timeout: false, warns
no time: false, warns
not listening: false, warns
file: false, warns
closed: TypeError
