<?php

declare(strict_types=1);

namespace Phaenon\Symfony\Messenger;

use Symfony\Component\Messenger\Bridge\Redis\Transport\RedisReceiver;

/**
 * @internal Redis may take a tenth of a second to say that a stream is empty, and no handler runs meanwhile. So while
 * there are handlers, such a stream is not asked again at once.
 */
final class RestingRedisReceiver extends RedisReceiver
{
    /** How many times as long as the answer took. */
    private const REST = 4;

    private int|float $restsUntil = 0;

    /** @param \Closure(): bool $hasHandlers */
    public function __construct(private readonly \Closure $hasHandlers, mixed ...$arguments)
    {
        // @mago-expect analysis:too-few-arguments (they are forwarded)
        parent::__construct(...$arguments);
    }

    public function get(mixed ...$arguments): iterable
    {
        $start = hrtime(true);
        if ($start < $this->restsUntil && ($this->hasHandlers)()) {
            return [];
        }
        $envelopes = parent::get(...$arguments);
        $this->restsUntil = $envelopes === [] ? hrtime(true) + self::REST * (hrtime(true) - $start) : 0;

        return $envelopes;
    }
}
