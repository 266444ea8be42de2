--TEST--
STDIN and STDOUT park their task, and stay blocking for the processes that share them
--FILE--
<?php

namespace Phaenon\Tests;

require __DIR__ . '/../support/faults.php';

$child = script(<<<'PHP'
    $report = fopen('php://fd/3', 'w');
    Scope::run(function () use ($report) {
        $line = parked(fn () => trim(hooked\fgets(STDIN)));
        fwrite($report, 'parked on STDIN, blocking: ' . show(is_blocking(STDIN)) . "\n");
        fwrite($report, $line->await() . "\n");
        $written = parked(fn () => hooked\fwrite(STDOUT, str_repeat('x', 1_000_000)));
        fwrite($report, 'parked on STDOUT, blocking: ' . show(is_blocking(STDOUT)) . "\n");
        fwrite($report, $written->await() . "\n");
    });
    PHP);

foreach ([[['pipe', 'r'], ['pipe', 'w']], [['socket'], ['socket']], [['pty'], ['pty']]] as $standard) {
    echo $standard[0][0], "\n";
    $process = proc_open(php_command($child), $standard + [3 => ['socket']], $pipes);
    stream_set_timeout($pipes[3], 20);
    echo fgets($pipes[3]);
    fwrite($pipes[0], "hello\n");
    echo fgets($pipes[3]), fgets($pipes[3]);
    for ($received = 0; $received < 1_000_000 && $chunk = fread($pipes[1], 8192);) {
        $received += substr_count($chunk, 'x');
    }
    echo fgets($pipes[3]), "received $received, exit ", proc_close($process), "\n";
}
?>
--EXPECT--
pipe
parked on STDIN, blocking: true
"hello"
parked on STDOUT, blocking: true
1000000
received 1000000, exit 0
socket
parked on STDIN, blocking: true
"hello"
parked on STDOUT, blocking: true
1000000
received 1000000, exit 0
pty
parked on STDIN, blocking: true
"hello"
parked on STDOUT, blocking: true
1000000
received 1000000, exit 0
