<?php

declare(strict_types=1);

namespace Amp;

use Phaenon\Internal\Runtime;
use Phaenon\Internal\Unhandled;

final class Future
{
    // The extension completes a task's future through these three.
    private ?bool $succeeded = null;
    private mixed $outcome = null;

    /** @var list<\Closure>|null */
    private ?array $callbacks = null;

    private bool $handled = false;
    private ?Unhandled $unhandled = null;

    private function __construct()
    {
    }

    private function __clone(): void
    {
    }

    public function __serialize(): never
    {
        throw new \Error(self::class . ' cannot be serialized');
    }

    /** @internal */
    public static function pending(): self
    {
        return new self();
    }

    /**
     * @internal
     * @param bool $isReported Whether a scope reports the failure, as it does that of a task.
     */
    public function resolve(bool $succeeded, mixed $outcome, bool $isReported = false): void
    {
        if ($this->succeeded !== null) {
            throw new \Error('Operation is no longer pending');
        }
        [$this->succeeded, $this->outcome] = [$succeeded, $outcome];
        if (!$succeeded && !$isReported) {
            $this->unhandled = new Unhandled($outcome);
            $this->unhandled->seen = $this->handled;
        }
        Runtime::wake($this);
        $this->runCallbacks();
    }

    public function isComplete(): bool
    {
        return $this->succeeded !== null;
    }

    public function ignore(): self
    {
        $this->handled = true;
        if ($this->unhandled !== null) {
            $this->unhandled->seen = true;
        }

        return $this;
    }

    public function await(?Cancellation $cancellation = null): mixed
    {
        if ($this->succeeded === null) {
            $this->waitForCompletion($cancellation);
        }
        if ($this->succeeded) {
            return $this->outcome;
        }
        $this->ignore();

        // @mago-expect analysis:invalid-throw (the outcome of a failure is a Throwable)
        throw $this->outcome;
    }

    public function map(\Closure $map): self
    {
        return $this->then(fn (): mixed => $map($this->await()));
    }

    public function catch(\Closure $catch): self
    {
        return $this->then(fn (): mixed => $this->succeeded ? $this->outcome : $catch($this->outcome));
    }

    public function finally(\Closure $finally): self
    {
        return $this->then(function () use ($finally): mixed {
            $finally();

            return $this->await();
        });
    }

    private function waitForCompletion(?Cancellation $cancellation): void
    {
        $reason = null;
        $subscription = $cancellation?->subscribe(function (\Throwable $exception) use (&$reason): void {
            $reason = $exception;
            Runtime::wake($this);
        });
        try {
            while ($this->succeeded === null) {
                $reason === null ? Runtime::park($this, false) : throw $reason;
            }
        } finally {
            // @mago-expect analysis:possibly-null-argument (both are null or neither is)
            $cancellation?->unsubscribe($subscription);
        }
    }

    /** A future for the outcome of $step, which runs once this one is complete. */
    private function then(\Closure $step): self
    {
        $next = new self();
        $this->ignore()->callbacks[] = function () use ($step, $next): void {
            try {
                $outcome = $step();
                if ($outcome instanceof self) {
                    throw new \Error('A callback cannot return an Amp\Future; await it instead');
                }
            } catch (\Throwable $failure) {
                $next->resolve(false, $failure, $failure === $this->outcome && $this->unhandled === null);

                return;
            }
            $next->resolve(true, $outcome);
        };
        if ($this->succeeded !== null) {
            $this->runCallbacks();
        }

        return $next;
    }

    private function runCallbacks(): void
    {
        foreach ($this->callbacks ?? [] as $callback) {
            Runtime::queue($callback);
        }
        $this->callbacks = null;
    }
}
