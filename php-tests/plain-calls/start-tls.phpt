--TEST--
Two tasks make the two ends of one TLS handshake, on blocking streams
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['openssl']);
?>
--FILE--
<?php

namespace Phaenon\Tests;

use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/compare.php';

[$server, $address] = listen('tcp', $context = tls_context());
$client = stream_socket_client($address, context: $context);
$accepted = stream_socket_accept($server);

// Neither call can return unless the other runs meanwhile.
var_dump(Scope::map(
    [[$client, STREAM_CRYPTO_METHOD_TLS_CLIENT], [$accepted, STREAM_CRYPTO_METHOD_TLS_SERVER]],
    fn ($end) => stream_socket_enable_crypto($end[0], true, $end[1]),
));
fwrite($client, "secret\n");
echo fgets($accepted);
var_dump(stream_get_meta_data($client)['blocked'], isset(stream_get_meta_data($client)['crypto']));
?>
--EXPECT--
array(2) {
  [0]=>
  bool(true)
  [1]=>
  bool(true)
}
secret
bool(true)
bool(true)
