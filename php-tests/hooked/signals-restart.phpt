--TEST--
Each signal's own handler says whether it ends a wait
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['pcntl', 'posix']);
?>
--FILE--
<?php
require __DIR__ . '/../support/plain.php';

function interrupt(int $signal): string
{
    // The child sends it until the parent is sure to have been waiting.
    $script = sprintf('for i in 1 2 3 4 5 6; do sleep 0.03; kill -%d %d; done; sleep 0.03', $signal, getmypid());
    $child = proc_get_status($process = proc_open($script, [], $pipes))['pid'];
    $outcome = pcntl_waitpid($child, $status) === $child ? 'restarted' : 'interrupted';
    proc_close($process);
    return $outcome;
}

#[Phaenon\Concurrent\Atomic]
function interruptAtomically(int $signal): string
{
    return Phaenon\Concurrent\Scope::run(fn () => interrupt($signal), timeout: 60);
}

pcntl_signal(SIGALRM, fn () => null);
pcntl_signal(SIGUSR1, fn () => null);
pcntl_signal(SIGUSR2, fn () => null, restart_syscalls: false);
foreach (['async' => true, 'queued' => false] as $mode => $isAsync) {
    pcntl_async_signals($isAsync);
    foreach (['USR2' => SIGUSR2, 'USR1' => SIGUSR1] as $name => $signal) {
        $inTasks = fn ($call) => together(fn () => $call($signal))[0];
        show("$mode $name", [interrupt($signal), ...array_map($inTasks, ['interrupt', 'interruptAtomically'])]);
    }
}
?>
--EXPECT--
async USR2: ["interrupted","interrupted","interrupted"]
async USR1: ["restarted","restarted","restarted"]
queued USR2: ["interrupted","interrupted","interrupted"]
queued USR1: ["restarted","restarted","restarted"]
