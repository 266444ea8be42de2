--TEST--
shield() lets clean-up wait in a cancelled scope, up to a deadline of its own
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

outcome('outside a scope', fn () => Scope::shield(body: after(1, 'value'), timeout: NEVER));

outcome('scope', fn () => Scope::run(function () {
    thrown(fn () => Scope::sleep(NEVER));
    outcome('waits', fn () => Scope::shield(function () {
        Scope::sleep(0.01);
        Scope::checkpoint();
        return [Scope::cancelled(), Scope::cancellation()->isRequested(), Scope::map([1], after(1, 'nested'))];
    }));
    outcome('joins', fn () => Scope::shield(function () {
        Scope::spawn(fn () => print(after(2, "shielded task ends\n")()));
    }));
    outcome('own deadline', fn () => Scope::shield(stuck('clean-up'), 0.01));
    outcome('failure', fn () => Scope::shield(after(1, new Exception('clean-up'))));
    outcome('cancelled again', Scope::cancelled(...));
    Scope::checkpoint();
}, timeout: 0.01));

outcome('cancelled meanwhile', fn () => Scope::run(function () {
    $outer = Scope::cancellation();
    Scope::shield(function () use ($outer) {
        do {
            Scope::sleep(0.005);
        } while (!$outer->isRequested());
        Scope::sleep(0.005);
        echo "shield ends\n";
    });
    Scope::sleep(NEVER);
}, timeout: 0.01));
?>
--EXPECT--
outside a scope: "value"
waits: [false,false,["nested"]]
shielded task ends
joins: null
clean-up is cancelled
own deadline: throws Cancelled < Timeout
failure: throws Exception(clean-up)
cancelled again: true
scope: throws Cancelled < Timeout
shield ends
cancelled meanwhile: throws Cancelled < Timeout
