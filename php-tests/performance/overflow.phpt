--TEST--
A stack overflow among merged stacks is caught at its own guard
--SKIPIF--
<?php

require __DIR__ . '/../support/scale.php';
skip_under_instruments();
?>
--INI--
memory_limit=1G
--FILE--
<?php

require __DIR__ . '/../support/processes.php';

$script = <<<'PHP'
    require $argv[1];
    $recurse = function ($depth) use (&$recurse) {
        $depth % 100 || print("$depth\n");
        array_map($recurse, [$depth + 1]);
    };
    try {
        $argv[2] === 'task'
            ? park_many(2000, fn () => $recurse(0))
            : (new Fiber(fn () => $recurse(0)))->start();
    } catch (Error) {
        exit(3);
    }
    PHP;

function overflow($script, $where)
{
    $command = Phaenon\Tests\php_command('-r', $script, __DIR__ . '/../support/scale.php', $where);
    $process = proc_open($command, [1 => ['pipe', 'w']], $pipes);
    $depths = explode("\n", trim(stream_get_contents($pipes[1])));

    return [(int) end($depths), proc_close($process)];
}

// From PHP 8.3 on it is an Error, and before that a segmentation fault: in both as in a plain Fiber.
[[$depth, $status], [$nativeDepth, $nativeStatus]] = [overflow($script, 'task'), overflow($script, 'fiber')];
var_dump($nativeDepth > 500, abs($depth - $nativeDepth) <= 100, $status === $nativeStatus, $status !== 0);
?>
--EXPECT--
bool(true)
bool(true)
bool(true)
bool(true)
