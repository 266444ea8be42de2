--TEST--
A hard deadline ends a loop in a forked child too
--EXTENSIONS--
pcntl
--FILE--
<?php
use Phaenon\Concurrent\Scope;

try {
    Scope::run(function () use (&$child) {
        for ($child = pcntl_fork(), $giveUp = time() + 20; time() < $giveUp;) {
        }
        echo "never unwound\n";
    }, timeout: 0.2, grace: 0);
} catch (Amp\CancelledException) {
    $child && pcntl_wait($status);
    echo $child ? "parent\n" : "child\n";
}
?>
--EXPECT--
child
parent
