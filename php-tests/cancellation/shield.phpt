--TEST--
shield() lets clean-up wait in a cancelled scope, up to a deadline of its own
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

report('outside a scope', fn () => Scope::shield(body: later(1, 'value'), timeout: NEVER));

report('scope', fn () => Scope::run(function () {
    caught(fn () => Scope::sleep(NEVER));
    report('waits', fn () => Scope::shield(function () {
        Scope::sleep(0.01);
        Scope::checkpoint();
        return [Scope::cancelled(), Scope::cancellation()->isRequested(), Scope::map([1], later(1, 'nested'))];
    }));
    report('joins', fn () => Scope::shield(function () {
        Scope::spawn(fn () => print(later(2, "shielded task ends\n")()));
    }));
    report('own deadline', fn () => Scope::shield(stuck('clean-up'), 0.01));
    report('failure', fn () => Scope::shield(later(1, new Exception('clean-up'))));
    report('cancelled again', Scope::cancelled(...));
    Scope::checkpoint();
}, timeout: 0.01));

report('cancelled meanwhile', fn () => Scope::run(function () {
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
