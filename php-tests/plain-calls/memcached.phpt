--TEST--
Memcached waits cooperatively, and each task sees its own result code
--SKIPIF--
<?php
require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\needs('memcached');
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\Client::check('memcached', function ($kind, $client) {
    show('codes', together(
        fn () => [$client->get('missing'), Scope::sleep(0.03), $client->getResultMessage()],
        fn () => [$client->get('a'), $client->getResultMessage()],
    ));
    show('a delayed get', together(
        fn () => [$client->getDelayed(['a', 'b']), Scope::sleep(0.03), array_column($client->fetchAll(), 'value')],
        fn () => $client->get('c'),
    ));
    (new Memcached('shared'))->addServer($kind->server->host, $kind->server->port);
    show('one persistent id', Scope::map(['a', 'b', 'c'], fn ($key) => (new Memcached('shared'))->get($key)));
});
?>
--EXPECT--
result: native, cooperates
sharing: ["a","b","c"]
overlap: ["a","b"]
deadline: timed out
atomic: timed out
afterwards: ["fresh","new"]
codes: [[false,null,"NOT FOUND"],["a","SUCCESS"]]
a delayed get: [[true,null,["a","b"]],"c"]
one persistent id: ["a","b","c"]
killed: RuntimeException
