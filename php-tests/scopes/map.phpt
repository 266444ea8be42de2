--TEST--
map() runs a task per item in a scope of its own, at most $limit at once, drawing lazily
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

outcome('list', fn () => Scope::map([3, 0, 1], fn ($yields) => after($yields, $yields * 2)()));
outcome('keys', fn () => Scope::map(task: strtoupper(...), items: ['z' => 'a', 5 => 'b', '' => 'c'], limit: 2));
outcome('only the value is passed', fn () => Scope::map(['k' => 'v'], fn (...$arguments) => $arguments));
outcome('empty', fn () => Scope::map([], fn () => print("ran\n")));
outcome('nested', fn () => Scope::map([1, 2], fn ($a) => Scope::map([10, 20], fn ($b) => after(1, $a + $b)(), 1)));
outcome('joins what its tasks spawn', fn () => Scope::map([1], function () {
    Scope::spawn(fn () => print(after(3, "spawned task ends\n")()));
}));

foreach ([1, 3, 50, null] as $limit) {
    $drawn = $ended = $running = $mostRunning = $mostAhead = 0;
    $items = (function () use (&$drawn, &$ended, &$mostAhead) {
        for ($i = 0; $i < 20; $i++) {
            $mostAhead = max($mostAhead, ++$drawn - $ended);
            yield $i;
        }
    })();
    $results = Scope::map($items, function ($i) use (&$ended, &$running, &$mostRunning) {
        $mostRunning = max($mostRunning, ++$running);
        after(30 + $i % 4, null)();
        $running--;
        $ended++;
        return $i;
    }, $limit);
    outcome('limit ' . json_encode($limit), fn () => [
        'results' => $results === range(0, 19),
        'running' => $mostRunning,
        'lazy' => $mostAhead <= ($limit ?? 20) + 1,
    ]);
}

outcome('a slow item holds one place only', function () {
    $ended = 0;
    return Scope::map(range(0, 5), function ($i) use (&$ended) {
        while ($i === 0 && $ended < 5) {
            Scope::sleep(0);
        }
        return $ended++;
    }, 2);
});

function endless(): Generator
{
    for ($i = 0;; $i++) {
        yield $i;
    }
}

outcome('failure stops the drawing', fn () => Scope::map(
    endless(),
    fn ($i) => $i === 0 ? stuck('item 0')() : after(1, $i === 5 ? new Exception('item 5') : null)(),
    2,
));
outcome('deadline stops the drawing', fn () => Scope::run(fn () => Scope::map(endless(), fn () => 1, 4), 0.02));
outcome('generator fails', fn () => Scope::map((function () {
    yield 'item';
    Scope::sleep(0);
    throw new Exception('generator');
})(), fn ($name) => stuck($name)()));

outcome('the enclosing scope is not failed', fn () => Scope::run(function () {
    outcome('map', fn () => Scope::map([1], after(0, new Exception('item'))));
    return Scope::cancelled();
}));
?>
--EXPECT--
list: [6,0,2]
keys: {"z":"A","5":"B","":"C"}
only the value is passed: {"k":["v"]}
empty: []
nested: [[11,21],[12,22]]
spawned task ends
joins what its tasks spawn: [null]
limit 1: {"results":true,"running":1,"lazy":true}
limit 3: {"results":true,"running":3,"lazy":true}
limit 50: {"results":true,"running":20,"lazy":true}
limit null: {"results":true,"running":20,"lazy":true}
a slow item holds one place only: [5,0,1,2,3,4]
item 0 is cancelled
failure stops the drawing: throws Exception(item 5)
deadline stops the drawing: throws Cancelled < Timeout
item is cancelled
generator fails: throws Exception(generator)
map: throws Exception(item)
the enclosing scope is not failed: false
