--TEST--
A Pool has its slots back after exit and a fatal error, and in a forked child
--EXTENSIONS--
pcntl
--FILE--
<?php
namespace Phaenon\Tests;

require __DIR__ . '/../support/faults.php';

$endings = ['exit' => 'exit(3)', 'fatal error' => 'eval("class stdClass {}")'];
$places = [
    'outside a scope' => '$pool->use($end);',
    'in a task, before a waiter' => 'Scope::map([fn () => usleep(1000) ?? $end(), $log], $pool->use(...));',
    'beside the borrower' => 'Scope::map([fn () => $pool->use(fn () => sleep(100)), $end], fn ($task) => $task());',
];
foreach ($endings as $name => $ending) {
    foreach ($places as $place => $code) {
        echo "$name $place: ", run_script(<<<PHP
            \$pool = new \\Phaenon\\Concurrent\\Pool(fn () => 'connection', 1);
            [\$end, \$log] = [fn () => $ending, fn () => print('lent ')];
            register_shutdown_function(fn () => \$pool->use(\$log) && Scope::map([\$log, \$log], \$pool->use(...)));
            $code
            PHP, '-d', 'display_errors=0');
    }
}

echo run_script(<<<'PHP'
    $opened = 0;
    $pool = new \Phaenon\Concurrent\Pool(function () use (&$opened) {
        return ++$opened;
    }, 1);
    Scope::run(function () use ($pool) {
        [$near, $far] = pair();
        parked(fn () => $pool->use(fn () => fgets($near)));
        parked(fn () => $pool->use(fn ($connection) => print("the parent's waiter has connection $connection\n")));
        if (($child = pcntl_fork()) === 0) {
            exit($pool->use(fn ($connection) => "the child has connection $connection\n"));
        }
        pcntl_waitpid($child, $status);
        fwrite($far, "\n");
    });
    PHP);
?>
--EXPECT--
exit outside a scope: lent lent lent [exit 3]
exit in a task, before a waiter: lent lent lent [exit 3]
exit beside the borrower: lent lent lent [exit 3]
fatal error outside a scope: lent lent lent [exit 255]
fatal error in a task, before a waiter: lent lent lent [exit 255]
fatal error beside the borrower: lent lent lent [exit 255]
the child has connection 2
the parent's waiter has connection 1
[exit 0]
