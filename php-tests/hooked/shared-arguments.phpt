--TEST--
A sibling changes a variable that a parked call was given by reference
--EXTENSIONS--
pcntl
--FILE--
<?php

namespace Phaenon\Tests;

use phasync\hooked;

require __DIR__ . '/../support/faults.php';

$program = <<<'PHP'
    Scope::run(function () {
        [$reader, $writer] = pair();
        [$shared, $none] = [[$reader], null];
        $task = parked(function () use (&$shared, $none) { return CALL; });
        $copy = $shared;
        $count = count($copy);
        CHANGE;
        fwrite($writer, 'a');
        $task->await();
        echo count($copy) === $count && count([]) === 0 && count(array_slice([1], 1)) === 0 ? 'sound ' : 'corrupt ';
    });
    PHP;
$calls = [
    'exec' => 'hooked\exec("sleep 0.1; echo a; echo b", $shared)',
    'stream_select' => 'hooked\stream_select($shared, $none, $none, 20)',
    'pcntl_wait' => '[$p = proc_open(["sleep", "0.1"], [], $pipes), hooked\pcntl_wait($status, 0, $shared)]',
];
foreach ($calls as $name => $call) {
    foreach (['$shared = 1', '$shared = []', '$shared'] as $change) {
        echo "$name, $change: ", run_script(str_replace(['CALL', 'CHANGE'], [$call, $change], $program));
    }
}
?>
--EXPECT--
exec, $shared = 1: sound [exit 0]
exec, $shared = []: sound [exit 0]
exec, $shared: sound [exit 0]
stream_select, $shared = 1: sound [exit 0]
stream_select, $shared = []: sound [exit 0]
stream_select, $shared: sound [exit 0]
pcntl_wait, $shared = 1: sound [exit 0]
pcntl_wait, $shared = []: sound [exit 0]
pcntl_wait, $shared: sound [exit 0]
