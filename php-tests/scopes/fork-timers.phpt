--TEST--
A forked child is neither woken nor kept waiting by its parent's timers
--EXTENSIONS--
pcntl
--FILE--
<?php
namespace Phaenon\Tests;

require __DIR__ . '/../support/faults.php';

// With a timer left, the child would wait for that before it saw that nothing can end its own wait.
echo run_script(<<<'PHP'
    $siblings = fn () => Scope::map([
        fn () => Scope::sleep(1000),
        fn () => usleep(1_000_000_000),
        fn () => Scope::run(fn () => fgets(($ends = pair())[0]), timeout: 1000),
    ], fn ($task) => $task());
    Scope::first([$siblings, function () {
        Scope::sleep(0.01);
        if (($child = pcntl_fork()) === 0) {
            try {
                Scope::run(function () {
                    $self = Scope::spawn(function () use (&$self) {
                        $self->await();
                    });
                });
            } catch (\Error $error) {
                exit(strtok($error->getMessage(), "\n") . "\n");
            }
        }
        pcntl_waitpid($child, $status);
        echo "status $status\n";
    }]);
    PHP);

echo run_script(<<<'PHP'
    try {
        Scope::run(function () use (&$child) {
            $child = pcntl_fork();
            Scope::sleep(1000);
        }, timeout: 0.05);
    } catch (\Amp\CancelledException) {
        $child && pcntl_waitpid($child, $status);
        echo 'the deadline around the fork holds in the ', $child ? 'parent' : 'child', "\n";
    }
    PHP);
?>
--EXPECT--
Deadlock: nothing can end these waits
status 0
[exit 0]
the deadline around the fork holds in the child
the deadline around the fork holds in the parent
[exit 0]
