--TEST--
Atomic code obeys the deadline, runs its own scopes, and lets others run for what only they can give
--FILE--
<?php
use Phaenon\Concurrent\{Channel, Scope};

require __DIR__ . '/../support/atomic.php';

class Magic
{
    public function __construct(private Closure $code)
    {
    }

    public function __get($name)
    {
        return ($this->code)();
    }
}

$places = [
    'Scope::atomic' => Scope::atomic(...),
    '__get' => fn ($code) => (new Magic($code))->value,
    'a destructor' => function ($code) {
        new OnDestruct(function () use ($code, &$result) {
            $result = $code();
        });
        return $result;
    },
    'a Fiber under __get' => fn ($code) => (new Magic(function () use ($code) {
        ($fiber = new Fiber($code))->start();
        return $fiber->getReturn();
    }))->value,
];
[$silent, $peer] = socket_pair();
foreach ($places as $name => $inside) {
    $waits = [fn () => sleep(60), fn () => fread($silent, 1)];
    $outcomes = array_map(fn ($wait) => underDeadline(fn () => $inside($wait)), $waits);
    show($name, [turns(fn () => $inside(overlaps(...))), ...$outcomes]);
}

$events = [];
$note = function (string $event) use (&$events) {
    $events[] = $event;
};
together(
    fn () => Scope::atomic(fn () => [$note(turns(overlaps(...))), $note('done')]),
    fn () => $note('sibling'),
);
show('a scope inside', $events);

$channel = new Channel();
show('a channel', together(fn () => Scope::atomic($channel->receive(...)), fn () => $channel->send('sent'))[0]);
show('a future', Scope::run(function () {
    $other = Scope::spawn(fn () => overlaps() ? '' : 'awaited');
    return Scope::atomic($other->await(...));
}));
$magic = new Magic($channel->receive(...));
$send = fn () => [$channel->send(1), $channel->send(2)];
show('one property twice', array_slice(together(fn () => $magic->value, fn () => $magic->value, $send), 0, 2));
?>
--EXPECT--
Scope::atomic: ["take turns","timed out","timed out"]
__get: ["take turns","timed out","timed out"]
a destructor: ["take turns","timed out","timed out"]
a Fiber under __get: ["take turns","timed out","timed out"]
a scope inside: ["overlap","done","sibling"]
a channel: sent
a future: awaited
one property twice: [1,2]
