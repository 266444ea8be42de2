--TEST--
Drivers work and cooperate after graceful reloads of Apache with mod_php
--SKIPIF--
<?php
require __DIR__ . '/../support/hosts.php';
Phaenon\Tests\needs_host('apache2');
needs(programs: ['apache2']);
?>
--FILE--
<?php
namespace Phaenon\Tests;

require __DIR__ . '/../support/hosts.php';

$apache = new Apache(hosted_page());
echo $apache->get();
for ($reloads = 0; $reloads < 2; $reloads++) {
    $apache->reloadGracefully();
    echo $apache->get();
}
$apache->stop();
?>
--EXPECT--
sqlite, postgres, curl, sleep, socket
sqlite, postgres, curl, sleep, socket
sqlite, postgres, curl, sleep, socket
