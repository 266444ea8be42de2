--TEST--
select() takes the item that has waited longest, and only that one
--FILE--
<?php
use Phaenon\Concurrent\Channel;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

$both = ['a' => $a = new Channel(5), 'b' => $b = new Channel(5)];
[$b->send(1), $a->send(2), $b->send(3)];
report('oldest first', fn () => [Channel::select($both), Channel::select($both), Channel::select($both)]);

report('two at once', fn () => Scope::run(function () use ($both, $a, $b) {
    $selected = Scope::spawn(fn () => Channel::select($both));
    Scope::sleep(0);
    [$b->send('first'), $a->send('second')];
    return [$selected->await(), count($b), $a->receive()];
}));

report('the same one twice', fn () => Scope::run(function () use ($a) {
    $selected = Scope::spawn(fn () => Channel::select([$a, $a]));
    Scope::sleep(0);
    [$a->send(1), $a->send(2)];
    return [$selected->await(), $a->receive()];
}));

report('timeout', fn () => Scope::run(fn () => Channel::select($both), timeout: 0.01));

report('a closed one is passed over', fn () => Scope::run(function () use ($both, $a, $b) {
    $selected = Scope::spawn(fn () => Channel::select($both));
    foreach ([$a->close(...), fn () => $b->send('late'), $b->close(...)] as $step) {
        Scope::sleep(0);
        $step();
    }
    return $selected->await();
}));
report('all closed', fn () => Channel::select($both));
report('empty', fn () => Channel::select([]));
report('wrong', fn () => Channel::select([$a, new stdClass()]));
?>
--EXPECTF--
oldest first: [["b",1],["a",2],["b",3]]
two at once: [["b","first"],0,"second"]
the same one twice: [[0,1],2]
timeout: throws Cancelled < Timeout
a closed one is passed over: ["b","late"]
all closed: throws Phaenon\Concurrent\ChannelClosedException(The channel is closed)
empty: throws ValueError(Phaenon\Concurrent\Channel::select(): Argument #1 ($channels) must not be empty)
wrong: throws TypeError(%sChannel::select(): %s must contain only %sChannel objects, stdClass given)
