--TEST--
exit, fatal errors and uncaught exceptions end the script as natively while tasks are parked
--EXTENSIONS--
openssl
--FILE--
<?php

namespace Phaenon\Tests;

use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/faults.php';

$program = <<<'PHP'
    class Farewell
    {
        public function __construct(private \Closure $io) {}
        public function __destruct() { ($this->io)('destructor'); }
    }
    [[$reader, $writer], $secure, $full, [$server], $lock] = [pair(), pair('tls'), pair(), listen(), file_with('')];
    flock($lock, LOCK_EX);
    $io = function ($who) use ($reader, $writer) {
        hooked\usleep(1000);
        fwrite($writer, "$who does I/O\n");
        echo hooked\fgets($reader);
    };
    $farewell = new Farewell($io);
    register_shutdown_function(function () use ($io) {
        ini_set('memory_limit', '-1');
        $io('shutdown function');
        Scope::run(fn () => Scope::spawn(fn () => $io('task at shutdown')));
    });
    Scope::run(function () use ($reader, $secure, $full, $server, $lock) {
        array_map(fn ($wait) => Scope::spawn($wait), [
            fn () => hooked\fgets($reader),
            fn () => hooked\fgets($reader),
            fn () => hooked\fread($secure[0], 1),
            fn () => hooked\fwrite($full[0], payload(1_000_000)),
            fn () => hooked\stream_socket_accept($server),
            fn () => hooked\flock(fopen(stream_get_meta_data($lock)['uri'], 'r'), LOCK_EX),
            fn () => hooked\shell_exec('exec sleep 30'),
            fn () => Scope::run(fn () => Scope::spawn(fn () => hooked\sleep(100))),
            fn () => (new \Fiber(fn () => hooked\sleep(100)))->start(),
        ]);
        $end = function () {
            hooked\usleep(10_000);
            ENDING;
        };
        WHERE;
    });
    echo "went on\n";
    PHP;

$fatal = 'eval("function twice() {} function twice() {}")';
$greedy = 'ini_set("memory_limit", "32M"); for (;;) $all[] = str_repeat("x", 100_000)';
$cases = [
    'exit in a task' => ['exit(3)', 'Scope::spawn($end)'],
    'exit in the body' => ['exit(3)', '$end()'],
    'exit in a Fiber in a task' => ['exit(3)', 'Scope::spawn(fn () => (new \Fiber($end))->start())'],
    'uncaught exception' => ['throw new \Exception("boom")', 'Scope::spawn($end)'],
    'fatal error in a task' => [$fatal, 'Scope::spawn($end)'],
    'fatal error in the body' => [$fatal, '$end()'],
    'memory_limit' => [$greedy, 'Scope::spawn($end)'],
];
putenv('USE_ZEND_ALLOC=1'); // memory_limit needs PHP's allocator
foreach ($cases as $name => $parts) {
    $output = run_script(str_replace(['ENDING', 'WHERE'], $parts, $program), '-d', 'fatal_error_backtraces=0');
    echo "$name:\n", ltrim(preg_replace('/^(#\d|Stack trace|  thrown).*\n/m', '', $output));
}
?>
--EXPECTF--
exit in a task:
shutdown function does I/O
task at shutdown does I/O
destructor does I/O
[exit 3]
exit in the body:
shutdown function does I/O
task at shutdown does I/O
destructor does I/O
[exit 3]
exit in a Fiber in a task:
shutdown function does I/O
task at shutdown does I/O
destructor does I/O
[exit 3]
uncaught exception:
Fatal error: Uncaught Exception: boom in script:%d
shutdown function does I/O
task at shutdown does I/O
destructor does I/O
[exit 255]
fatal error in a task:
Fatal error: Cannot redeclare%stwice() %s
shutdown function does I/O
task at shutdown does I/O
[exit 255]
fatal error in the body:
Fatal error: Cannot redeclare%stwice() %s
shutdown function does I/O
task at shutdown does I/O
[exit 255]
memory_limit:
Fatal error: Allowed memory size of 33554432 bytes exhausted %s
shutdown function does I/O
task at shutdown does I/O
[exit 255]
