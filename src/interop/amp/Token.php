<?php

declare(strict_types=1);

namespace Phaenon\Internal;

use Amp\Cancellation;
use Amp\CancelledException;
use Amp\TimeoutException;

/**
 * A cancellation that is requested by a call or by a deadline. It holds a timer only while it has
 * subscribers, so that a forgotten one neither keeps a loop alive nor hides a deadlock.
 */
class Token implements Cancellation
{
    private ?\Throwable $exception = null;

    /** @var array<string, \Closure> */
    private array $subscribers = [];

    private int $lastId = 0;

    private ?int $timer = null;

    /** @param int|null $deadline On the scale of hrtime(true). */
    public function __construct(
        private readonly ?int $deadline = null,
        private readonly string $message = 'Operation timed out',
    ) {
    }

    public function __destruct()
    {
        $this->stopListening();
    }

    /** @internal */
    final public function cancel(\Throwable $exception): void
    {
        if ($this->exception === null) {
            $this->exception = $exception;
            $this->stopListening();
            foreach ($this->subscribers as $id => $_) {
                $this->tell($id);
            }
        }
    }

    final public function subscribe(\Closure $callback): string
    {
        $id = 's' . ++$this->lastId;
        $this->subscribers[$id] = $callback;
        if ($this->exception !== null) {
            $this->tell($id);
        } elseif (\count($this->subscribers) === 1) {
            $this->startListening();
        }

        return $id;
    }

    final public function unsubscribe(string $id): void
    {
        unset($this->subscribers[$id]);
        if ($this->subscribers === []) {
            $this->stopListening();
        }
    }

    final public function isRequested(): bool
    {
        if ($this->exception === null) {
            $this->catchUp();
        }

        return $this->exception !== null;
    }

    final public function throwIfRequested(): void
    {
        if ($this->isRequested()) {
            // @mago-expect analysis:invalid-throw (a requested token has one)
            throw $this->exception;
        }
    }

    /** Cancels if that is overdue. */
    protected function catchUp(): void
    {
        if ($this->deadline !== null && \hrtime(true) >= $this->deadline) {
            $this->cancel(new CancelledException(new TimeoutException($this->message)));
        }
    }

    /** Holds the token weakly, so that a forgotten subscriber does not keep it until a far deadline. */
    final protected function listener(): \Closure
    {
        $token = \WeakReference::create($this);

        return static function (?\Throwable $exception = null) use ($token): void {
            $exception === null ? $token->get()?->catchUp() : $token->get()?->cancel($exception);
        };
    }

    protected function startListening(): void
    {
        if ($this->deadline !== null) {
            $this->timer = Runtime::schedule($this->deadline, $this->listener());
        }
    }

    protected function stopListening(): void
    {
        if ($this->timer !== null) {
            Runtime::unschedule($this->timer);
            $this->timer = null;
        }
    }

    private function tell(string $id): void
    {
        Runtime::queue(function () use ($id): void {
            // One that has left meanwhile may be in another wait, which this must not end.
            $callback = $this->subscribers[$id] ?? null;
            unset($this->subscribers[$id]);
            $callback && $callback($this->exception);
        });
    }
}
