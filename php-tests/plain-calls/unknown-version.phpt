--TEST--
A driver of an unknown version blocks, and phpinfo() says so
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['redis'], ['redis-server']);
?>
--FILE--
<?php

namespace Phaenon\Tests;

require __DIR__ . '/../support/faults.php';
require __DIR__ . '/../support/servers.php';

$server = \Server::redis();
$original = file_get_contents(ini_get('extension_dir') . '/redis.so');
$version = phpversion('redis') . "\0";
$future = "$server->directory/redis.so";
file_put_contents($future, str_replace($version, '9' . substr($version, 1), $original));
$script = script(<<<PHP
    (\$redis = new \Redis())->connect('$server->host', $server->port);
    echo beside_sibling(fn () => \$redis->rawCommand('BLPOP', 'empty', '0.02')), "\n";
    (new \ReflectionExtension('phaenon'))->info();
    PHP);
foreach (['redis', $future] as $extension) {
    $output = shell_exec(preg_replace("/extension=redis\b/", "extension=$extension", php_command($script)));
    echo implode("\n", preg_grep('/^\[\]|unknown/', explode("\n", $output))), "\n";
}
?>
--EXPECTF--
[], sibling ran
[], blocked
Blocks, as its version is unknown => redis 9.%s
