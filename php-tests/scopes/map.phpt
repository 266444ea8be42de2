--TEST--
map() runs a task per item in a scope of its own, at most $limit at once, drawing lazily
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

report('list', fn () => Scope::map([3, 0, 1], fn ($yields) => later($yields, $yields * 2)()));
report('keys', fn () => Scope::map(task: strtoupper(...), items: ['z' => 'a', 5 => 'b', '' => 'c'], limit: 2));
report('only the value is passed', fn () => Scope::map(['k' => 'v'], fn (...$arguments) => $arguments));
report('empty', fn () => Scope::map([], fn () => print("ran\n")));
report('nested', fn () => Scope::map([1, 2], fn ($a) => Scope::map([10, 20], fn ($b) => later(1, $a + $b)(), 1)));
report('joins what its tasks spawn', fn () => Scope::map([1], function () {
    Scope::spawn(fn () => print(later(3, "spawned task ends\n")()));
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
        later(30 + $i % 4, null)();
        $running--;
        $ended++;
        return $i;
    }, $limit);
    report('limit ' . json_encode($limit), fn () => [
        'results' => $results === range(0, 19),
        'running' => $mostRunning,
        'lazy' => $mostAhead <= ($limit ?? 20) + 1,
    ]);
}

report('a slow item holds one place only', function () {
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

report('failure stops the drawing', fn () => Scope::map(
    endless(),
    fn ($i) => $i === 0 ? stuck('item 0')() : later(1, $i === 5 ? new Exception('item 5') : null)(),
    2,
));
report('deadline stops the drawing', fn () => Scope::run(fn () => Scope::map(endless(), fn () => 1, 4), 0.02));
report('generator fails', fn () => Scope::map((function () {
    yield 'item';
    Scope::sleep(0);
    throw new Exception('generator');
})(), fn ($name) => stuck($name)()));

report('the enclosing scope is not failed', fn () => Scope::run(function () {
    report('map', fn () => Scope::map([1], later(0, new Exception('item'))));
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
