--TEST--
Drivers work and cooperate after restarts of the embed SAPI
--SKIPIF--
<?php
require __DIR__ . '/../support/hosts.php';
Phaenon\Tests\needs_host('embed');
?>
--FILE--
<?php
namespace Phaenon\Tests;

require __DIR__ . '/../support/hosts.php';

echo embed(hosted_page(), starts: 3);
?>
--EXPECT--
sqlite, postgres, curl, sleep, socket
sqlite, postgres, curl, sleep, socket
sqlite, postgres, curl, sleep, socket
status 0
