--TEST--
Running out of fiber stacks throws a catchable error that names the limit
--EXTENSIONS--
posix
--SKIPIF--
<?php
require_once __DIR__ . '/../support/common.php';
if (under_valgrind()) {
    die('skip valgrind needs the address space that this test takes away');
}
?>
--INI--
fiber.stack_size=64M
--FILE--
<?php

namespace Phaenon\Tests;

use Phaenon\Concurrent\Scope;
use phasync\hooked;

require __DIR__ . '/../support/faults.php';

$many = fn ($count) => count(Scope::run(fn () => Scope::map(range(1, $count), fn () => hooked\usleep(20_000))));
echo $many(2), "\n";

preg_match('/VmSize:\s+(\d+)/', file_get_contents('/proc/self/status'), $size);
posix_setrlimit(POSIX_RLIMIT_AS, ($size[1] << 10) + (160 << 20), POSIX_RLIMIT_INFINITY);
try {
    echo $many(100), "\n";
} catch (\Throwable $error) {
    $named = preg_match('/stack.*(vm\.max_map_count|RLIMIT_AS|ulimit -v)/is', $error->getMessage());
    echo $named ? 'names the limit' : $error->getMessage(), "\n";
}
echo $many(2), "\n";
?>
--EXPECT--
2
names the limit
2
