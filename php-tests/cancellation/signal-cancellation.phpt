--TEST--
SignalCancellation is requested by a signal, disturbs no other wait, and gives the signal back
--EXTENSIONS--
posix
--FILE--
<?php
use function Phaenon\Tests\run_script;

require __DIR__ . '/../support/faults.php';

$run = fn (string $code) => print(run_script('$soon = fn () => proc_open("sleep 0.1; kill " . getmypid(), [], $pipes);
    $report = function (\Closure $body, $stop) {
        try {
            Scope::run($body, cancellation: $stop);
        } catch (\Amp\CancelledException $e) {
            echo $e->getPrevious()::class, ": ", $e->getPrevious()->getMessage(), " ";
        }
    };' . $code));

echo "- a channel's receiver is no deadlock; the second signal kills\n";
$run('$stop = new \Amp\SignalCancellation([2, 15]); $sender = $soon();
    $report((new \Phaenon\Concurrent\Channel())->receive(...), $stop);
    posix_kill(getmypid(), 15);');

echo "- other waits go on\n";
$run('$stop = new \Amp\SignalCancellation(15, "stop"); $sender = $soon();
    Scope::run(function () use ($report, $stop) {
        Scope::spawn(fn () => $report(fn () => sleep(600), $stop));
        echo json_encode(time_nanosleep(0, 500_000_000)), " ";
    });');

echo "- in atomic code, in a computation, and before the scope\n";
$run('$stop = new \Amp\SignalCancellation(15); $sender = $soon();
    $report(fn () => Scope::atomic(fn () => sleep(600)), $stop);');
$run('$stop = new \Amp\SignalCancellation(15); $sender = $soon();
    $report(function () { for (;;) Scope::checkpoint(); }, $stop);');
$run('[$one, $two] = [new \Amp\SignalCancellation(15, "one"), new \Amp\SignalCancellation(15, "two")];
    posix_kill(getmypid(), 15);
    $report(fn () => sleep(600), $one);
    $report(fn () => sleep(600), $two);');

echo "- once destroyed\n";
$run('new \Amp\SignalCancellation(15); posix_kill(getmypid(), 15);');

echo "- not a signal\n";
foreach ([9, 0, 1000, ['15']] as $wrong) {
    try {
        new Amp\SignalCancellation($wrong);
    } catch (ValueError $error) {
        echo $error->getMessage(), "\n";
    }
}
?>
--EXPECTF--
- a channel's receiver is no deadlock; the second signal kills
Amp\SignalException: Operation cancelled by signal [signal 15]
- other waits go on
Amp\SignalException: stop true [exit 0]
- in atomic code, in a computation, and before the scope
Amp\SignalException: Operation cancelled by signal [exit 0]
Amp\SignalException: Operation cancelled by signal [exit 0]
Amp\SignalException: one Amp\SignalException: two [exit 0]
- once destroyed
[signal 15]
- not a signal
Amp\SignalCancellation::__construct(): Argument #1 ($signals) must be signals that can be caught, 9 given
%s, 0 given
%s, 1000 given
%s, string given
