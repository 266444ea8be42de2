--TEST--
An FPM worker that is told twice to stop gracefully while its scope waits still answers
--SKIPIF--
<?php
require __DIR__ . '/../support/fastcgi.php';
if (Phaenon\Tests\fpm_binary() === null) {
    die('skip this PHP has no php-fpm');
}
?>
--FILE--
<?php

namespace Phaenon\Tests;

require __DIR__ . '/../support/faults.php';
require __DIR__ . '/../support/fastcgi.php';

$fpm = start_fpm();
$waits = ['$call()', 'Scope::run($call)', 'Scope::run(fn () => Scope::spawn($call)->await())'];
foreach ($waits as $wait) {
    echo fastcgi($fpm, script(<<<PHP
        \$call = fn () => exec(str_repeat('sleep 0.1; kill -QUIT ' . getmypid() . '; ', 2) . 'sleep 0.1');
        $wait;
        echo 'answered';
        PHP)), "\n";
}
?>
--EXPECT--
answered
answered
answered
