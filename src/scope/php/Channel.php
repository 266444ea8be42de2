<?php

declare(strict_types=1);

namespace Phaenon\Internal;

use Phaenon\Concurrent;
use Phaenon\Concurrent\ChannelClosedException;

/** What `foreach` does with a channel. Deadlock reports show this method's name. */
final class Channel
{
    /** @return \Generator<int, mixed> */
    public static function receive(Concurrent\Channel $channel): \Generator
    {
        while (true) {
            try {
                $item = $channel->receive();
            } catch (ChannelClosedException) {
                return;
            }
            yield $item;
        }
    }
}
