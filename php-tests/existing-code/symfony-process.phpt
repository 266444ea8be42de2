--TEST--
Symfony Process overlaps unmodified
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs([], [], ['Symfony/Component/Process/autoload.php']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;
use Symfony\Component\Process\Process;

require __DIR__ . '/../support/plain.php';
error_reporting(E_ALL & ~E_DEPRECATED);
require 'Symfony/Component/Process/autoload.php';

// Each child ends only once all three have started.
$meet = 'touch "$0.$1"; until [ -e "$0.1" -a -e "$0.2" -a -e "$0.3" ]; do sleep 0.01; done; cat; exit $1';
$base = tempnam(sys_get_temp_dir(), 'phaenon');
show('overlap', Scope::map([1, 2, 3], function ($number) use ($meet, $base) {
    $process = new Process(['sh', '-c', $meet, $base, $number], input: "input $number");
    return [$process->run(), $process->getOutput()];
}));
array_map(unlink(...), glob("$base*"));

$process = new Process(['sleep', '30']);
show('deadline', underDeadline($process->run(...)));
$process->stop(0);
show('running', $process->isRunning());
?>
--EXPECT--
overlap: [[1,"input 1"],[2,"input 2"],[3,"input 3"]]
deadline: timed out
running: false
