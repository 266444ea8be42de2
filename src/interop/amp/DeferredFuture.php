<?php

declare(strict_types=1);

namespace Amp;

use Phaenon\Internal\Runtime;

final class DeferredFuture
{
    private readonly Future $future;

    public function __construct()
    {
        Runtime::useFutures();
        $this->future = Future::pending();
    }

    private function __clone(): void
    {
    }

    public function complete(mixed $value = null): void
    {
        if ($value instanceof Future) {
            throw new \Error('Cannot complete with an instance of ' . Future::class);
        }
        $this->future->resolve(true, $value);
    }

    public function error(\Throwable $throwable): void
    {
        $this->future->resolve(false, $throwable);
    }

    public function isComplete(): bool
    {
        return $this->future->isComplete();
    }

    public function getFuture(): Future
    {
        return $this->future;
    }
}
