<?php

declare(strict_types=1);

namespace Phaenon\Symfony\Messenger;

use Amp\DeferredFuture;
use Phaenon\Concurrent\Scope;
use Phaenon\Internal\Tasks;
use Symfony\Component\EventDispatcher\EventDispatcherInterface as Listeners;
use Symfony\Component\Messenger\Envelope;
use Symfony\Component\Messenger\Event\WorkerMessageReceivedEvent;
use Symfony\Component\Messenger\Event\WorkerRunningEvent;
use Symfony\Component\Messenger\Event\WorkerStoppedEvent;
use Symfony\Component\Messenger\EventListener\DispatchPcntlSignalListener;
use Symfony\Component\Messenger\EventListener\ResetServicesListener;
use Symfony\Component\Messenger\EventListener\StopWorkerOnRestartSignalListener;
use Symfony\Component\Messenger\EventListener\StopWorkerOnTimeLimitListener;
use Symfony\Contracts\EventDispatcher\EventDispatcherInterface;

/**
 * @internal Stands between the stock worker's loop and the listeners.
 *
 * The loop goes on fetching messages. Each is taken from it as it is announced, and handled by the same worker in a
 * task, whose events reach the listeners. The loop is then held until there is room for another.
 */
final class HandlerTasks implements EventDispatcherInterface
{
    /** A worker that is never without a handler makes a pause for a reset after this many messages for each place. */
    private const ROUNDS_BETWEEN_RESETS = 50;
    private const STOP_CHECKS = [
        DispatchPcntlSignalListener::class,
        StopWorkerOnRestartSignalListener::class,
        StopWorkerOnTimeLimitListener::class,
    ];

    private readonly int $loop;
    private readonly Transports $transports;
    private int $running = 0;
    private int $sinceReset = 0;
    private ?DeferredFuture $oneHasEnded = null;
    /** What would have ended the stock worker. */
    private ?\Throwable $failure = null;

    /** @param int $allowed how many more messages may be taken */
    public function __construct(
        private readonly StockWorker $stock,
        private readonly Listeners $listeners,
        private readonly ?ResetServicesListener $resetter,
        private readonly int $concurrency,
        private int $allowed,
    ) {
        $this->loop = Tasks::id();
        $this->transports = new Transports($stock->receivers(), fn (): bool => $this->running > 0);
    }

    public function dispatch(object $event, ?string $eventName = null): object
    {
        if (Tasks::id() !== $this->loop) {
            return $this->listeners->dispatch($event, $eventName);
        }
        match (true) {
            $event instanceof WorkerMessageReceivedEvent => $this->take($event),
            $event instanceof WorkerRunningEvent => $event->isWorkerIdle() ? $this->idle($event) : $this->awaitRoom(),
            $event instanceof WorkerStoppedEvent => $this->finish($event),
            default => $this->listeners->dispatch($event, $eventName),
        };
        $this->transports->keepPolling();

        return $event;
    }

    private function take(WorkerMessageReceivedEvent $event): void
    {
        $event->shouldHandle(false);
        [$envelope, $transport] = [$event->getEnvelope(), $event->getReceiverName()];
        if (!$this->transports->isRepeat($envelope, $transport)) {
            $this->resetIfFree();
            $this->running++;
            $this->sinceReset++;
            $this->allowed--;
            Scope::spawn(fn () => $this->handle($envelope, $transport));
            Scope::sleep(0);
        } elseif (!$this->transports->skipRepeats($envelope, $transport)) {
            $this->running > 0 ? $this->awaitOne() : $this->stock->flush();
        }
    }

    private function handle(Envelope $envelope, string $transport): void
    {
        try {
            $this->stock->handle($envelope, $transport);
            $this->listeners->dispatch(new WorkerRunningEvent($this->stock->worker, false));
        } catch (\Throwable $failure) {
            $this->failure ??= $failure;
            $this->stock->worker->stop();
        } finally {
            $this->running--;
            [$waiter, $this->oneHasEnded] = [$this->oneHasEnded, null];
            $waiter?->complete();
        }
    }

    private function awaitRoom(): void
    {
        $isResetDue = $this->resetter !== null && $this->sinceReset / $this->concurrency >= self::ROUNDS_BETWEEN_RESETS;
        $this->awaitFewerThan($isResetDue || $this->allowed <= 0 ? 1 : $this->concurrency);
        $this->resetIfFree();
    }

    /** Listeners take an idle worker for one in which no handler runs. */
    private function idle(WorkerRunningEvent $event): void
    {
        if ($this->running === 0) {
            $this->resetIfFree();
            $this->listeners->dispatch($event);

            return;
        }
        foreach ($this->listeners->getListeners($event::class) as $listener) {
            if (is_array($listener) && in_array(get_debug_type($listener[0]), self::STOP_CHECKS, true)) {
                $listener($event);
            }
        }
        // The loop does not sleep after a slow fetch, and a fetch may be atomic.
        Scope::sleep(0.001);
    }

    private function finish(WorkerStoppedEvent $event): void
    {
        $this->awaitFewerThan(1);
        $this->stock->flush();
        if ($this->failure !== null) {
            throw $this->failure;
        }
        $this->resetIfFree();
        $this->listeners->dispatch($event);
        $this->resetter?->resetServicesAtStop($event);
    }

    /** Only the loop resets, so that no message is being fetched or started meanwhile. */
    private function resetIfFree(): void
    {
        if ($this->running === 0 && $this->sinceReset > 0) {
            $this->sinceReset = 0;
            $this->resetter?->resetServices(new WorkerRunningEvent($this->stock->worker, false));
        }
    }

    private function awaitFewerThan(int $count): void
    {
        while ($this->running >= $count) {
            $this->awaitOne();
        }
    }

    private function awaitOne(): void
    {
        ($this->oneHasEnded = new DeferredFuture())->getFuture()->await();
    }
}
