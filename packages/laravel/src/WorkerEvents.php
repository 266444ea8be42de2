<?php

declare(strict_types=1);

namespace Phaenon\Laravel;

use Illuminate\Contracts\Events\Dispatcher;
use Illuminate\Events\NullDispatcher;
use Illuminate\Queue\Events\JobAttempted;

/** @internal Passes on the worker's events, but for one that a job's unwinding would report as a success. */
final class WorkerEvents extends NullDispatcher
{
    public function __construct(Dispatcher $dispatcher, private readonly Timeouts $timeouts)
    {
        parent::__construct($dispatcher);
    }

    // @mago-expect analysis:incompatible-return-type,invalid-return-statement (only the parent's comment says void)
    public function dispatch(mixed $event, mixed $payload = [], mixed $halt = false): mixed
    {
        return $event instanceof JobAttempted && $this->timeouts->hasExpired()
            ? null
            : $this->dispatcher->dispatch($event, $payload, $halt);
    }

    public function until(mixed $event, mixed $payload = []): mixed
    {
        return $this->dispatcher->until($event, $payload);
    }
}
