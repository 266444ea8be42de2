--TEST--
A scope in a Swoole coroutine is refused, and works outside one
--SKIPIF--
<?php
getenv('SWOOLE_SO') || die('skip needs Swoole: set SWOOLE_SO to its library');
?>
--FILE--
<?php
namespace Phaenon\Tests;

require __DIR__ . '/../support/faults.php';

echo run_script(<<<'PHP'
    $scope = fn () => print(implode(' ', Scope::map(['a', 'b'], fn ($name) => usleep(1000) ?? $name)) . "\n");
    $scope();
    \Swoole\Coroutine::create(function () use ($scope) {
        try {
            $scope();
        } catch (\Error $error) {
            echo $error::class, ': ', $error->getMessage(), "\n";
        }
    });
    \Swoole\Event::wait();
    $scope();
    PHP, '-d', 'extension=' . getenv('SWOOLE_SO'));
?>
--EXPECT--
a b
Error: Cannot open a scope inside a Swoole\Coroutine: the two kinds of coroutine cannot be mixed
a b
[exit 0]
