<?php

declare(strict_types=1);

namespace Amp;

interface Cancellation
{
    public function subscribe(\Closure $callback): string;

    public function unsubscribe(string $id): void;

    public function isRequested(): bool;

    public function throwIfRequested(): void;
}
