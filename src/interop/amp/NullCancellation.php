<?php

declare(strict_types=1);

namespace Amp;

final class NullCancellation implements Cancellation
{
    public function subscribe(\Closure $callback): string
    {
        return 'never';
    }

    public function unsubscribe(string $id): void
    {
    }

    public function isRequested(): bool
    {
        return false;
    }

    public function throwIfRequested(): void
    {
    }
}
