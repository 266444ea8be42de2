--TEST--
A channel passes items in order, holds back senders, and drains once it is closed
--FILE--
<?php
use Phaenon\Concurrent\Channel;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

foreach ([0, 2] as $capacity) {
    report("capacity $capacity", fn () => Scope::run(function () use ($capacity) {
        [$channel, $sent] = [new Channel($capacity), 0];
        Scope::spawn(function () use ($channel, &$sent) {
            foreach ([null, false, 3, 4] as $item) {
                $channel->send($item);
                $sent++;
            }
            $channel->close();
        });
        Scope::sleep(0.005);
        return [$sent, count($channel), iterator_to_array($channel)];
    }));
}

$channel = new Channel(capacity: 1);
report('trySend', fn () => [$channel->trySend('a'), $channel->trySend('b'), $channel->count()]);
$channel->close();
$channel->close();
report('send when closed', fn () => $channel->send('c'));
report('trySend when closed', fn () => $channel->trySend('c'));
report('drains', fn () => $channel->receive());
report('drained', fn () => $channel->receive());

report('trySend needs a receiver', fn () => Scope::run(function () {
    $channel = new Channel();
    $received = Scope::spawn($channel->receive(...));
    $tooEarly = $channel->trySend(1);
    Scope::sleep(0);
    return [$tooEarly, $channel->trySend(2), $channel->trySend(3), count($channel), $received->await()];
}));

report('waiters are served in order', fn () => Scope::run(function () {
    [$in, $out] = [new Channel(), new Channel()];
    $receivers = array_map(fn () => Scope::spawn($in->receive(...)), [1, 2, 3]);
    array_map(fn ($item) => Scope::spawn(fn () => $out->send($item)), [1, 2, 3]);
    Scope::sleep(0);
    array_map($in->send(...), ['a', 'b', 'c']);
    return [Scope::all($receivers), $out->receive(), $out->receive(), $out->receive()];
}));

report('a newcomer does not overtake', fn () => Scope::run(function () {
    $channel = new Channel(2);
    $first = Scope::spawn($channel->receive(...));
    Scope::sleep(0);
    array_map($channel->send(...), [1, 2]);
    return [$channel->receive(), $first->await()];
}));

report('closing ends all waits', fn () => Scope::run(function () {
    [$full, $empty] = [new Channel(1), new Channel()];
    $full->send('kept');
    $waits = [fn () => $full->send('refused'), $empty->receive(...)];
    $ended = array_map(fn ($wait) => Scope::spawn(fn () => caught($wait)::class), $waits);
    Scope::sleep(0);
    [$full->close(), $empty->close()];
    return [array_unique(Scope::all($ended)), iterator_to_array($full)];
}));

$channel = new Channel(3);
array_map($channel->send(...), [1, 2, 3]);
foreach ($channel as $item) {
    break;
}
report('break takes no more', fn () => [$item, count($channel)]);

report('a busy pair starves no timer', fn () => Scope::first([
    function () {
        for ($channel = new Channel(1); true; $channel->receive()) {
            $channel->send(1);
        }
    },
    fn () => Scope::sleep(0.01) ?? 'woke',
]));

report('capacity', fn () => new Channel(-1));
report('type', fn () => new Channel('many'));
report('serialize', fn () => serialize($channel));
var_dump(caught(fn () => clone $channel) instanceof Error, $channel == new Channel(3));

$channel = new Channel(1);
$channel->send([$channel]);
$weak = WeakReference::create($channel);
unset($channel);
gc_collect_cycles();
report('a cycle is collected', $weak->get(...));
?>
--EXPECTF--
capacity 0: [0,0,[null,false,3,4]]
capacity 2: [2,2,[null,false,3,4]]
trySend: [true,false,1]
send when closed: throws Phaenon\Concurrent\ChannelClosedException(The channel is closed)
trySend when closed: throws Phaenon\Concurrent\ChannelClosedException(The channel is closed)
drains: "a"
drained: throws Phaenon\Concurrent\ChannelClosedException(The channel is closed)
trySend needs a receiver: [false,true,false,0,2]
waiters are served in order: [["a","b","c"],1,2,3]
a newcomer does not overtake: [2,1]
closing ends all waits: [["Phaenon\\Concurrent\\ChannelClosedException"],["kept"]]
break takes no more: [1,2]
a busy pair starves no timer: "woke"
capacity: throws ValueError(%sChannel::__construct(): Argument #1 ($capacity) must be greater than or equal to 0)
type: throws TypeError(%sChannel::__construct(): Argument #1 ($capacity) must be of type int, string given)
serialize: throws Exception(Serialization of 'Phaenon\Concurrent\Channel' is not allowed)
bool(true)
bool(false)
a cycle is collected: null
