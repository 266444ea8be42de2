--TEST--
An FPM worker that is told twice to stop gracefully answers, keeps its tasks' sockets, and then stops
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

// The first signal frees the listener's number, which the second closes again.
foreach (['before the scope' => '$quit();', 'in the scope' => ''] as $when => $early) {
    $response = fastcgi($fpm, script(<<<PHP
        \$quit = fn () => exec('kill -QUIT ' . getmypid());
        $early
        echo getmypid(), ' ', Scope::run(function () use (\$quit) {
            \$quit();
            \$pairs = array_map(fn () => stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0), range(1, 10));
            \$ends = array_merge(...\$pairs);
            array_map(fn (\$end) => stream_set_timeout(\$end, 3), \$ends);
            \$reads = array_map(fn (\$end) => Scope::spawn(fn () => fread(\$end, 1)), \$ends);
            \$quit();
            array_map(fn (\$end) => fwrite(\$end, 'x'), \$ends);
            return strlen(implode(Scope::all(\$reads)));
        });
        PHP));
    [$worker, $read] = explode(' ', $response, 2);
    echo "first $when: $read bytes, ", eventually(fn () => !file_exists("/proc/$worker")) ? 'stops' : 'stays', "\n";
}
?>
--EXPECT--
answered
answered
answered
first before the scope: 20 bytes, stops
first in the scope: 20 bytes, stops
