--TEST--
each() keeps no results, draws items as places come free, and can hand failures to a callback
--FILE--
<?php
use Phaenon\Concurrent\Channel;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

report('a channel', fn () => Scope::run(function () {
    [$channel, $events] = [new Channel(), []];
    Scope::spawn(fn () => [array_map($channel->send(...), [1, 2, 3]), $channel->close()]);
    Scope::each($channel, function ($item) use (&$events) {
        $events[] = "+$item";
        Scope::sleep($item === 1 ? 0.2 : 0.001);
        $events[] = "-$item";
    }, limit: 2);
    return $events;
}));

report('a failure cancels', fn () => Scope::each([stuck('a'), later(1, new Exception('b'))], fn ($task) => $task()));
report('with onError it does not', fn () => Scope::each(
    [later(1, new Exception('first')), fn () => Scope::sleep(0.01) ?? print("second ends\n")],
    fn ($task) => $task(),
    onError: fn ($error, $item) => print($error->getMessage() . ' in a ' . $item::class . "\n"),
));
report('onError fails', fn () => Scope::each([1], fn () => throw new Error('a'), 1, fn () => throw new Error('b')));
report('the deadline is no failure', fn () => Scope::run(
    fn () => Scope::each([1], stuck('task'), onError: fn () => print("onError\n")),
    timeout: 0.01,
));
report("a task's own timeout is", fn () => Scope::each(
    [1],
    fn () => Scope::run(fn () => Scope::sleep(NEVER), timeout: 0),
    onError: fn ($error) => print($error::class . "\n"),
));

foreach ([10, null] as $limit) {
    $usage = [];
    $endless = (function () use (&$usage) {
        for ($i = 1; count($usage) < 2; $i++) {
            $i % 20_000 || $usage[] = memory_get_usage();
            yield 'the same key' => str_repeat('x', 100 + $i % 2);
        }
    })();
    Scope::each($endless, fn ($item) => Scope::sleep(0) ?? [$item], $limit);
    echo $usage[1] - $usage[0] < 200_000 ? 'flat' : 'grew', "\n";
}
?>
--EXPECT--
a channel: ["+1","+2","-2","+3","-3","-1"]
a is cancelled
a failure cancels: throws Exception(b)
first in a Closure
second ends
with onError it does not: null
onError fails: throws Error(b)
task is cancelled
the deadline is no failure: throws Cancelled < Timeout
Amp\CancelledException
a task's own timeout is: null
flat
flat
