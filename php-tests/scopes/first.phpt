--TEST--
first() lets the first closure to finish decide, and cancels and joins the rest
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

outcome('value', fn () => Scope::first(closures: ['a' => stuck('a'), 'b' => after(1, 'b'), 'c' => stuck('c')]));
outcome('null wins too', fn () => Scope::first([stuck('a'), after(1, null)]));
outcome('failure', fn () => Scope::first([after(9, 'late'), after(1, new Exception('early')), stuck('c')]));
outcome('unstarted losers', fn () => Scope::first([fn () => 'at once', fn () => print("ran\n")]));
outcome('generator', fn () => Scope::first((function () {
    yield after(5, 'slow');
    yield after(1, 'fast');
})()));

outcome('losers do not matter', fn () => Scope::first([
    function () {
        thrown(stuck('failing loser'));
        Scope::shield(fn () => Scope::sleep(0.01));
        echo "failing loser ends\n";
        throw new Exception('loser');
    },
    fn () => thrown(stuck('returning loser')) ? 'loser' : null,
    after(1, 'winner'),
]));

outcome('deadline', fn () => Scope::run(fn () => Scope::first([stuck('a'), stuck('b')]), timeout: 0.05));
outcome('enclosing scope', fn () => Scope::run(fn () => [
    Scope::first([after(1, 1), after(9, 2)]),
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
