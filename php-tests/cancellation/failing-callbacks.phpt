--TEST--
Shielded tasks finish, however many callbacks throw while their scope joins them
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/outcome.php';

$error = caught(fn () => Scope::run(fn () => Scope::spawn(fn () => Scope::shield(function () {
    try {
        for ($round = 1; $round <= 250; $round++) {
            $source = new Amp\DeferredCancellation();
            $source->getCancellation()->subscribe(fn () => throw new RuntimeException("callback $round"));
            $source->cancel();
            Scope::sleep(0.0001);
        }
    } finally {
        echo 'finally, after round ', $round - 1, "\n";
    }
}))));
$messages = array_map(fn ($link) => $link->getMessage(), chain($error));
echo count(preg_grep('/^callback \d+$/', $messages)), " failures are reported\n";
?>
--EXPECT--
finally, after round 250
250 failures are reported
