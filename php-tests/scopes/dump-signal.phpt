--TEST--
The dump signal prints the task tree, and disturbs no wait
--FILE--
<?php
use function Phaenon\Tests\run_script;

require __DIR__ . '/../support/faults.php';

$soon = '$sender = proc_open("sleep 0.2; kill -USR2 " . getmypid(), [], $pipes);';
$run = fn (string $code, string $name = 'SIGUSR2') => print(run_script($code, '-d', "phaenon.dump_signal=$name"));

$run('function nap() {
        return time_nanosleep(0, 700_000_000);
    }
    echo json_encode(Scope::run(function () {
        $task = Scope::spawn(fn () => Scope::map([1], fn () => nap()));
        ' . $soon . '
        return $task->await();
    })), "\n";');

echo "- in atomic code\n";
$run("$soon var_dump(Scope::run(fn () => Scope::atomic(fn () => time_nanosleep(0, 700_000_000))));", 'usr2');

echo "- in a computation\n";
$run("$soon Scope::map([1, 2], function (\$n) { for (\$end = time() + 2; \$n === 1 && time() < \$end;); });", '12');

echo "- outside a scope\n";
$run("$soon var_dump(time_nanosleep(0, 700_000_000));");

echo "- by ini_set\n";
$run("ini_set('phaenon.dump_signal', 'USR2'); $soon Scope::run(fn () => Scope::sleep(0.7));", '');

echo "- not a signal\n";
$run('', 'SIGKILL');
?>
--EXPECTF--
Phaenon: process %d has 2 tasks
the caller has waited %f s in Amp\Future::await()
%A    {main} at script:4
  task %d, spawned at script:5, has waited %f s in Phaenon\Concurrent\Scope::map()
      Phaenon\Concurrent\Scope::map() at script:5
      %S{closure%S}() at script:5
    task %d, spawned at script:5, has waited %f s in time_nanosleep()
        time_nanosleep() at script:2
        Phaenon\Tests\nap() at script:2
        %S{closure%S}() at script:5
[true]
[exit 0]
- in atomic code
Phaenon: process %d has 0 tasks
the caller is running
    time_nanosleep() at script:1
%Abool(true)
[exit 0]
- in a computation
Phaenon: process %d has 2 tasks
%A  task %d, spawned at script:1, is running
%A      %S{closure%S}() at script:1
  task %d, spawned at script:1, is queued
[exit 0]
- outside a scope
bool(true)
[exit 0]
- by ini_set
Phaenon: process %d has 0 tasks
the caller has waited %f s in Phaenon\Concurrent\Scope::sleep()
%A[exit 0]
- not a signal
%AWarning: phaenon.dump_signal: "SIGKILL" is not a signal that can be caught in Unknown on line 0
[exit 0]
