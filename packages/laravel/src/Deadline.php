<?php

declare(strict_types=1);

namespace Phaenon\Laravel;

use Amp\DeferredCancellation;

/** @internal When one job times out, in seconds of the monotonic clock. */
final class Deadline
{
    public readonly DeferredCancellation $cancellation;
    public bool $hasExpired = false;

    /** For how long the whole process has stood still since the start. */
    public float $lost = 0;

    /** @param float $latest when the queue would give the job to another worker */
    public function __construct(public readonly float $start, public readonly float $due, private float $latest)
    {
        $this->cancellation = new DeferredCancellation();
    }

    public function extended(): float
    {
        return max($this->due, min($this->due + $this->lost, $this->latest));
    }

    public function expire(): void
    {
        $this->hasExpired = true;
        $this->cancellation->cancel();
    }
}
