--TEST--
max_execution_time ends a script whose tasks are parked
--EXTENSIONS--
pcntl
--FILE--
<?php

namespace Phaenon\Tests;

require __DIR__ . '/../support/faults.php';

$tasks = <<<'PHP'
    register_shutdown_function(fn () => print(hooked\shell_exec('echo shutdown')));
    $ends = pair();
    set_time_limit(1);
    Scope::run(function () use ($ends) {
        Scope::spawn(fn () => hooked\fgets($ends[0]));
        Scope::spawn(fn () => Scope::sleep(100));
        Scope::spawn(function () { TASK; });
    });
    PHP;
$run = fn ($task) => ltrim(run_script(str_replace('TASK', $task, $tasks), '-d', 'fatal_error_backtraces=0'));

echo $run('for (;;);');
// Most builds count CPU time, which parked tasks do not use: send them the signal that their timer would.
echo $run('PHP_ZTS || $GLOBALS["timer"] = proc_open("sleep 0.2; kill -PROF " . getmypid(), [], $pipes)');
?>
--EXPECTF--
Fatal error: Maximum execution time of 1 second exceeded in script on line %d
shutdown
[exit 255]
Fatal error: Maximum execution time of 1 second exceeded in script on line %d
shutdown
[exit 255]
