<?php

declare(strict_types=1);

namespace Phaenon\Laravel;

use Carbon\CarbonInterval;
use Closure;
use Illuminate\Contracts\Concurrency\Driver;
use Illuminate\Support\Arr;
use Illuminate\Support\Defer\DeferredCallback;
use Phaenon\Concurrent\Scope;

use function Illuminate\Support\defer;

/** Runs each closure as a task. Nothing is serialized, and the first failure cancels the others. */
final class ConcurrencyDriver implements Driver
{
    /**
     * @param Closure|array<Closure> $tasks
     * @return array<mixed>
     */
    public function run(Closure|array $tasks, CarbonInterval|int|null $timeout = null): array
    {
        $seconds = $timeout instanceof CarbonInterval ? $timeout->totalSeconds : $timeout;

        // @mago-expect analysis:possibly-invalid-argument (`Arr::wrap()` gives a flat array)
        $runAll = fn (): array => Scope::map(Arr::wrap($tasks), fn (Closure $task): mixed => $task());

        return Scope::run($runAll, $seconds);
    }

    /** @param Closure|array<Closure> $tasks */
    public function defer(Closure|array $tasks): DeferredCallback
    {
        return defer(fn (): array => $this->run($tasks));
    }
}
