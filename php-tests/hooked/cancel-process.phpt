--TEST--
A cancelled process call ends and reaps its child, and the child's descendants
--EXTENSIONS--
pcntl
--FILE--
<?php

namespace Phaenon\Tests;

use Phaenon\Concurrent\Scope;
use phasync\hooked;

require __DIR__ . '/../support/faults.php';

$calls = [
    'exec' => hooked\exec(...),
    'shell_exec' => hooked\shell_exec(...),
    'system' => hooked\system(...),
    'passthru' => hooked\passthru(...),
    'pclose' => fn ($command) => hooked\pclose(hooked\popen($command, 'r')),
    'proc_close' => fn ($command) => hooked\proc_close(hooked\proc_open($command, [], $pipes)),
    'exec, after EOF' => fn ($command) => hooked\exec("exec >&-; $command"),
    'exec, deaf to TERM' => fn ($command) => hooked\exec("trap '' TERM; $command"),
    'a popen handle dropped by the cancellation' => fn ($command) => hooked\fgets(hooked\popen($command, 'r')),
    'a popen handle dropped while unwinding' => function ($command) {
        $pipe = hooked\popen($command, 'r');
        hooked\sleep(100);
    },
];

$ends = pair();
cancel(fn () => hooked\fgets($ends[0])); // opens the reactor
$descriptors = open_descriptors();
foreach ($calls as $name => $call) {
    touch($file = scratch_path());
    $start = time();
    $outcome = cancel(
        fn () => $call("sleep 15 & echo $! >$file; wait"),
        fn () => eventually(fn () => str_ends_with(file_get_contents($file), "\n")),
    );
    $grandchild = (int) file_get_contents($file);
    echo "$name: $outcome", children() ? ', child left' : '';
    echo eventually(fn () => !is_running($grandchild)) && time() - $start < 14 ? '' : ', ran to its end', "\n";
}
eventually(fn () => open_descriptors() === $descriptors);
echo 'descriptors leaked: ', open_descriptors() - $descriptors, "\n";

$process = proc_open('read line; exit 3', [['pipe', 'r']], $pipes);
$pid = proc_get_status($process)['pid'];
echo 'pcntl_waitpid: ', cancel(fn () => hooked\pcntl_waitpid($pid, $status)), "\n";
echo 'pcntl_wait: ', cancel(fn () => hooked\pcntl_wait($status)), "\n";
echo 'their child lives on, to exit with ', proc_close($process), "\n";
?>
--EXPECT--
exec: cancelled
shell_exec: cancelled
system: cancelled
passthru: cancelled
pclose: cancelled
proc_close: cancelled
exec, after EOF: cancelled
exec, deaf to TERM: cancelled
a popen handle dropped by the cancellation: cancelled
a popen handle dropped while unwinding: cancelled
descriptors leaked: 0
pcntl_waitpid: cancelled
pcntl_wait: cancelled
their child lives on, to exit with 3
