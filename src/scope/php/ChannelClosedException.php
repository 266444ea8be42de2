<?php

declare(strict_types=1);

namespace Phaenon\Concurrent;

/** Thrown by sending to a closed channel, and by receiving from one that is closed and drained. */
final class ChannelClosedException extends \RuntimeException
{
}
