--TEST--
On a server's thread, an isolated request does not swap the locale that all threads have
--SKIPIF--
<?php
require __DIR__ . '/../support/hosts.php';
PHP_ZTS || die('skip this PHP has no threads');
Phaenon\Tests\needs_host('embed');
?>
--FILE--
<?php
namespace Phaenon\Tests;

require __DIR__ . '/../support/hosts.php';

echo embed(script('
    require ' . var_export(__DIR__ . '/../support/sapi-hosts.php', true) . ';
    $page = fn () => setlocale(LC_TIME, "C.UTF-8");
    (new \Scope())->run(fn () => hooked\sapi($page, new \Host(), isolated: true));
    echo setlocale(LC_TIME, 0), "\n";
'), starts: 1, threads: 1);
?>
--EXPECT--
C.UTF-8
status 0
