--TEST--
The session is free after exit and a fatal error, and in a forked child
--EXTENSIONS--
pcntl
session
--FILE--
<?php
namespace Phaenon\Tests;

require __DIR__ . '/../support/faults.php';

$start = <<<'PHP'
    [$near, $far] = pair();
    $yes = fn () => true;
    session_set_save_handler($yes, $yes, fn () => fgets($near) ? '' : false, $yes, $yes, fn () => 0);
    $ask = fn () => Scope::map([1, 2], fn () => is_int(session_status()) && print('answered '));
    PHP;
$run = fn ($code) => run_script("$start $code", '-d', 'display_errors=0', '-d', 'session.use_cookies=0');

$endings = ['exit' => 'exit(3)', 'fatal error' => 'eval("class stdClass {}")'];
foreach ($endings as $name => $ending) {
    echo "$name: ", $run(<<<PHP
        register_shutdown_function(fn () => is_int(session_status()) && \$ask());
        Scope::map([fn () => session_start(), fn () => session_status(), fn () => $ending], fn (\$task) => \$task());
        PHP);
}

echo 'fork: ', $run(<<<'PHP'
    Scope::run(function () use ($ask, $far) {
        $starting = parked(fn () => session_start());
        if (($child = pcntl_fork()) === 0) {
            exit($ask() ? 0 : 1);
        }
        pcntl_waitpid($child, $status);
        fwrite($far, "\n");
        $starting->await();
        echo "status $status, session ", session_status() === PHP_SESSION_ACTIVE ? 'active ' : 'lost ';
    });
    PHP);
?>
--EXPECT--
exit: answered answered [exit 3]
fatal error: answered answered [exit 255]
fork: answered answered status 0, session active [exit 0]
