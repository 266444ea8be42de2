--TEST--
Calls that need a whole stream all get it, when some have queued behind its writer and some behind its reader
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/peers.php';
require __DIR__ . '/../support/plain.php';

foreach (['plain' => fn ($call) => $call(), 'the last one atomic' => Scope::atomic(...)] as $name => $last) {
    [$near, $far] = socket_pair();
    // In atomic code, only its own timeout ends the wait of the reader or the writer.
    stream_set_timeout($near, 0, 200_000);
    $whole = fn () => @fseek($near, 0);
    show($name, thrown(fn () => Scope::run(fn () => count(together(
        fn () => @fwrite($near, str_repeat('x', 4 << 20)),
        $whole,
        $whole,
        fn () => fgets($near),
        $whole,
        $whole,
        fn () => $last($whole),
        fn () => fclose($far),
    )), timeout: 10)));
}

[$near, $far] = socket_pair();
stream_set_timeout($near, 0, 100_000);
$events = [];
together(
    fn () => fgets($near),
    fn () => @fseek($near, 0),
    function () use (&$events) {
        Scope::sleep(0);
        $events[] = 'bystander';
    },
    function () use ($near, &$events) {
        Scope::atomic(fn () => @fseek($near, 0));
        $events[] = 'atomic';
    },
);
show('behind a waiter, it stays atomic', $events);
?>
--EXPECT--
plain: 8
the last one atomic: 8
behind a waiter, it stays atomic: ["atomic","bystander"]
