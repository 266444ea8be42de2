--TEST--
A task's error handler is its own
--FILE--
<?php
require __DIR__ . '/../support/request.php';

use Phaenon\Concurrent\Scope as Tasks;

$handler = fn ($name) => fn ($level, $text) => print("$name:$text ");
$guarded = fn ($name) => function () use ($name, $handler) {
    set_error_handler($handler($name));
    pause();
    trigger_error($name);
    restore_error_handler();
    trigger_error($name);
};
$raise = fn () => trigger_error('plain');
set_error_handler($handler('outer'));

$cases = [
    'siblings' => fn () => together($guarded('a'), $raise, $guarded('b')),
    'body' => fn () => Tasks::run(fn () => [Tasks::spawn($raise), $guarded('a')()]),
    'left installed' => fn () => together(fn () => set_error_handler($handler('a')), $raise),
    'restored too often' => fn () => together(restore_error_handler(...), $raise),
    'spawned' => fn () => together(fn () => [set_error_handler($handler('a')), Tasks::spawn($raise), together($raise)]),
    'fiber of a library' => fn () => together(function () use ($handler, $raise) {
        ($fiber = new Fiber(fn () => [Fiber::suspend(), pause(), $raise()]))->start();
        set_error_handler($handler('a'));
        $fiber->resume();
    }, $raise),
    'handler that waits and installs another' => function () use ($raise) {
        set_error_handler(fn () => [set_error_handler(null), pause(), restore_error_handler(), print('waited ')]);
        together($raise, $raise, fn () => [pause(), pause(), $raise()]);
        restore_error_handler();
    },
    'call that is cancelled, and warns' => fn () => Tasks::first([
        fn () => phasync\hooked\stream_socket_accept(stream_socket_server('tcp://127.0.0.1:0')),
        pause(...),
    ]),
    'request' => fn () => print(serve(fn () => [$raise(), set_error_handler($handler('a')), $raise()])->out),
];
foreach ($cases as $name => $case) {
    echo "$name: ";
    $case();
    trigger_error("after\n");
}
?>
--EXPECT--
siblings: outer:plain a:a outer:a b:b outer:b outer:after
 body: outer:plain a:a outer:a outer:after
 left installed: outer:plain outer:after
 restored too often: outer:plain outer:after
 spawned: outer:plain a:plain outer:after
 fiber of a library: outer:plain a:plain outer:after
 handler that waits and installs another: waited waited waited outer:after
 call that is cancelled, and warns: outer:after
 request: outer:plain a:plain outer:after
