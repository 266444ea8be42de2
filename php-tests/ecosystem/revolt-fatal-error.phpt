--TEST--
After a fatal error under Revolt, a shutdown function can open a scope
--SKIPIF--
<?php
require __DIR__ . '/../support/peers.php';
skip_without(Revolt\EventLoop::class);
?>
--FILE--
<?php
namespace Phaenon\Tests;

require __DIR__ . '/../support/faults.php';

$peers = var_export(__DIR__ . '/../support/peers.php', true);
$places = [
    'in a task' => 'Scope::map([fn () => sleep(100), fn () => usleep(1000) ?? $fail()], fn ($task) => $task());',
    'in the body' => 'Scope::run(fn () => parked(fn () => sleep(100)) && $fail());',
    'in a callback' => 'EventLoop::delay(0.001, $fail); Scope::map([100], sleep(...));',
];
foreach (['Phaenon\Revolt\Driver', 'Revolt\EventLoop\Driver\StreamSelectDriver'] as $driver) {
    foreach ($places as $place => $code) {
        echo "$place: ", run_script(<<<PHP
            use Revolt\\EventLoop;
            require $peers;
            EventLoop::setDriver(new \\$driver());
            EventLoop::queue((\$suspension = EventLoop::getSuspension())->resume(...));
            \$suspension->suspend();
            \$fail = fn () => eval('class stdClass {}');
            register_shutdown_function(fn () => Scope::map([1, 2], fn () => usleep(1000) ?? print('finished ')));
            $code
            PHP, '-d', 'display_errors=0');
    }
}
?>
--EXPECT--
in a task: finished finished [exit 255]
in the body: finished finished [exit 255]
in a callback: finished finished [exit 255]
in a task: finished finished [exit 255]
in the body: finished finished [exit 255]
in a callback: finished finished [exit 255]
