--TEST--
first() lets the first closure to finish decide, and cancels and joins the rest
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

report('value', fn () => Scope::first(closures: ['a' => stuck('a'), 'b' => later(1, 'b'), 'c' => stuck('c')]));
report('null wins too', fn () => Scope::first([stuck('a'), later(1, null)]));
report('failure', fn () => Scope::first([later(9, 'late'), later(1, new Exception('early')), stuck('c')]));
report('unstarted losers', fn () => Scope::first([fn () => 'at once', fn () => print("ran\n")]));
report('generator', fn () => Scope::first((function () {
    yield later(5, 'slow');
    yield later(1, 'fast');
})()));

report('losers do not matter', fn () => Scope::first([
    function () {
        caught(stuck('failing loser'));
        Scope::shield(fn () => Scope::sleep(0.01));
        echo "failing loser ends\n";
        throw new Exception('loser');
    },
    fn () => caught(stuck('returning loser')) ? 'loser' : null,
    later(1, 'winner'),
]));

report('deadline', fn () => Scope::run(fn () => Scope::first([stuck('a'), stuck('b')]), timeout: 0.05));
report('enclosing scope', fn () => Scope::run(fn () => [
    Scope::first([later(1, 1), later(9, 2)]),
    Scope::cancelled(),
]));
?>
--EXPECT--
a is cancelled
c is cancelled
value: "b"
a is cancelled
null wins too: null
c is cancelled
failure: throws Exception(early)
unstarted losers: "at once"
generator: "fast"
failing loser is cancelled
returning loser is cancelled
failing loser ends
losers do not matter: "winner"
a is cancelled
b is cancelled
deadline: throws Cancelled < Timeout
enclosing scope: [1,false]
