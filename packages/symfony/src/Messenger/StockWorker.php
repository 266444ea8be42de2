<?php

declare(strict_types=1);

namespace Phaenon\Symfony\Messenger;

use Phaenon\Internal\Tasks;
use Symfony\Component\Messenger\Envelope;
use Symfony\Component\Messenger\Worker;
use Symfony\Contracts\EventDispatcher\EventDispatcherInterface;

/** @internal The private parts of Messenger's worker, which the command makes itself. */
final class StockWorker
{
    public function __construct(public readonly Worker $worker)
    {
        // Another task must not send an acknowledgement before the transaction around its handler has committed.
        Tasks::separate($worker, ['acks']);
        $this->shareAcks();
    }

    public function sendEventsTo(EventDispatcherInterface $events): void
    {
        // @mago-expect analysis:non-existent-property (`$this` is the worker)
        (fn () => $this->eventDispatcher = $events)->call($this->worker);
    }

    /** @return array<string, object> */
    public function receivers(): array
    {
        // @mago-expect analysis:non-existent-property,invalid-return-statement (`$this` is the worker)
        return (fn (): array => $this->receivers)->call($this->worker);
    }

    /** Dispatches the message and its events, and acknowledges or rejects it. */
    public function handle(Envelope $envelope, string $transport): void
    {
        $this->shareAcks();
        // @mago-expect analysis:non-existent-property (`$this` is the worker)
        (fn () => $this->acks = [])->call($this->worker);
        // @mago-expect analysis:non-existent-method (`$this` is the worker)
        (fn () => $this->handleMessage($envelope, $transport))->call($this->worker);
    }

    /** Has the batch handlers process what they hold. */
    public function flush(): void
    {
        // @mago-expect analysis:too-many-arguments (`$this` is the worker)
        (fn () => $this->flush(true))->call($this->worker);
    }

    /** A batch handler may acknowledge from tasks of its own. */
    private function shareAcks(): void
    {
        Tasks::share($this->worker, ['acks']);
    }
}
