--TEST--
In an FPM worker that is stopping, a script's signal handler still closes its streams
--SKIPIF--
<?php
require __DIR__ . '/../support/fastcgi.php';
$fpm = Phaenon\Tests\fpm_binary();
if ($fpm === null || !str_contains(shell_exec(escapeshellarg($fpm) . ' -m'), 'pcntl')) {
    die('skip this PHP has no php-fpm with pcntl');
}
?>
--FILE--
<?php

namespace Phaenon\Tests;

require __DIR__ . '/../support/faults.php';
require __DIR__ . '/../support/fastcgi.php';

// The signal frees the listener's number, and one of the files takes it.
$prefix = scratch_path();
echo fastcgi(start_fpm(), script(<<<PHP
    \$open = fn () => array_map(fn (\$name) => fopen("$prefix-\$name", 'c'), range(1, 20));
    \$lock = fn (\$files) => count(array_filter(\$files, fn (\$file) => flock(\$file, LOCK_EX | LOCK_NB)));
    exec('kill -QUIT ' . getmypid());
    \$lock(\$files = \$open());
    pcntl_signal(SIGUSR1, fn () => array_map('fclose', \$files));
    Scope::run(function () {
        exec('kill -USR1 ' . getmypid());
        pcntl_signal_dispatch();
    });
    echo \$lock(\$open()), ' locks are free';
    PHP));
?>
--EXPECT--
20 locks are free
