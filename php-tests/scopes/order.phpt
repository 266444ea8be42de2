--TEST--
Tasks start in spawn order at the next wait, and belong to the innermost scope
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

Scope::run(function () {
    foreach (['a', 'b', 'c'] as $name) {
        Scope::spawn(function () use ($name) {
            echo "{$name}1 ";
            Scope::sleep(0);
            echo "{$name}2 ";
        });
    }
    echo 'body ';
});
echo "done\n";

Scope::run(function () {
    $parent = Scope::spawn(function () {
        Scope::spawn(function () {
            Scope::sleep(0.01);
            Scope::spawn(fn () => print('grandchild '));
            echo 'child ';
        });
        echo 'parent ';
    });
    $parent->await();
});
echo "joined\n";

Scope::run(function () {
    $innerClosed = false;
    Scope::spawn(function () use (&$innerClosed) {
        // The body's inner scope is open now, but is not this task's.
        Scope::spawn(function () use (&$innerClosed) {
            while (!$innerClosed) {
                Scope::sleep(0.001);
            }
            echo 'outer task ';
        });
    });
    Scope::run(fn () => Scope::spawn(later(3, null))->map(fn () => print('inner task '))->await());
    echo 'inner closed ';
    $innerClosed = true;
});
echo "outer closed\n";

Scope::run(function () {
    $start = hrtime(true);
    foreach ([0.9, 0.3, 0.6, 0.0005] as $seconds) {
        Scope::spawn(function () use ($seconds, $start) {
            Scope::sleep($seconds);
            echo $seconds, hrtime(true) - $start >= ($seconds - 0.001) * 1e9 ? ' ' : ' (early) ';
        });
    }
});
echo "done\n";
?>
--EXPECT--
body a1 b1 c1 a2 b2 c2 done
parent child grandchild joined
inner task inner closed outer task outer closed
0.0005 0.3 0.6 0.9 done
