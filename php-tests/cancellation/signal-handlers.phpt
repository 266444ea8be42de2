--TEST--
A script's signal handler outlasts SignalCancellations, and its exit is not lost in a switch of tasks
--EXTENSIONS--
pcntl
posix
libxml
--FILE--
<?php
use function Phaenon\Tests\run_script;

require __DIR__ . '/../support/faults.php';

echo run_script('
    pcntl_async_signals(true);
    $first = new \Amp\SignalCancellation(SIGALRM);
    pcntl_signal(SIGALRM, fn () => print("handled\n"));
    $second = new \Amp\SignalCancellation(SIGALRM);
    unset($second, $first);
    posix_kill(getmypid(), SIGALRM);
');
echo implode(array_unique(array_map(fn () => run_script('
    libxml_use_internal_errors(true);
    pcntl_async_signals(true);
    pcntl_signal(SIGTERM, fn () => exit(7));
    $killer = proc_open("sleep 0.02; kill " . getmypid(), [], $pipes);
    Scope::map([1, 2], function () {
        for ($giveUp = time() + 5; time() < $giveUp;) {
            Scope::sleep(0);
        }
    });
'), range(1, 6))));
?>
--EXPECT--
handled
[exit 0]
[exit 7]
