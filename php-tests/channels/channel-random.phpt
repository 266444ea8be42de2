--TEST--
With cancellations at random instants, each item that was sent arrives once, and in order
--FILE--
<?php
use Amp\CancelledException;
use Phaenon\Concurrent\Channel;
use Phaenon\Concurrent\ChannelClosedException;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

/** Runs an operation that a sibling, a deadline or nothing may cancel. */
function hazard(Closure $operation): void
{
    try {
        match (mt_rand(0, 4)) {
            0 => Scope::run($operation, timeout: mt_rand(0, 200) / 1e6),
            1 => Scope::first([$operation, later(mt_rand(0, 3), null)]),
            2 => Scope::run(function () use ($operation) {
                Scope::spawn(later(mt_rand(0, 3), new LengthException()));
                $operation();
            }),
            3 => Scope::atomic($operation),
            4 => $operation(),
        };
    } catch (CancelledException | LengthException) {
        $GLOBALS['cancellations']++;
    }
}

$cancellations = $total = 0;
for ($seed = 1; $seed <= 60; $seed++) {
    mt_srand($seed);
    $channels = [new Channel(mt_rand(0, 2)), new Channel(mt_rand(0, 2))];
    $sent = $received = [];
    $send = function (int $sender) use ($channels, &$sent) {
        for ($i = 0; $i < 20; $i++) {
            hazard(function () use ($channels, $sender, $i, &$sent) {
                $channel = $channels[$sender % 2];
                if (mt_rand(0, 4) ? $channel->send([$sender, $i]) === null : $channel->trySend([$sender, $i])) {
                    $sent[$sender][] = $i;
                }
            });
        }
    };
    $receive = function (array $from) use (&$received) {
        while (true) {
            hazard(function () use ($from, &$received) {
                [$sender, $i] = count($from) === 1 ? $from[0]->receive() : Channel::select($from)[1];
                $received[$sender][] = $i;
            });
        }
    };
    Scope::run(function () use ($channels, $send, $receive) {
        foreach ([$channels, ...array_chunk($channels, mt_rand(1, 2))] as $from) {
            Scope::spawn(function () use ($receive, $from) {
                $end = caught(fn () => $receive($from));
                $end instanceof ChannelClosedException || throw $end;
            });
        }
        Scope::map(range(1, mt_rand(1, 5)), $send);
        array_map(fn ($channel) => $channel->close(), $channels);
    });
    $sent == $received || print("seed $seed: " . json_encode([$sent, $received]) . "\n");
    $total += array_sum(array_map('count', $sent));
}
var_dump($total > 1000, $cancellations > 500);
?>
--EXPECT--
bool(true)
bool(true)
