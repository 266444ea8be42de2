<?php

declare(strict_types=1);

namespace Phaenon\Internal;

use Amp\Cancellation;
use Amp\CancelledException;
use Amp\Future;
use Phaenon\Concurrent\Scope;

/** The parts of Scope that use only amp's public methods, and so serve amp and its stand-ins alike. */
final class Futures
{
    private const ARGUMENT = 'Phaenon\Concurrent\Scope::all(): Argument #1 ($tasks)';

    /** Cancels the scope with this id when $cancellation is requested. */
    public static function link(Cancellation $cancellation, int $scope): string
    {
        return $cancellation->subscribe(static function (\Throwable $reason) use ($scope): void {
            Scopes::cancel($scope, $reason);
        });
    }

    /** A task of each() that hands its failure to $onError. The scope's own cancellation is no failure. */
    public static function guard(\Closure $task, \Closure $onError): \Closure
    {
        return static function (mixed $item) use ($task, $onError): void {
            try {
                $task($item);
            } catch (\Throwable $failure) {
                $failure instanceof CancelledException && Scope::cancelled()
                    ? throw $failure
                    : $onError($failure, $item);
            }
        };
    }

    /**
     * @param iterable<mixed, mixed> $tasks
     * @return array<mixed>
     */
    public static function all(iterable $tasks): array
    {
        $futures = self::collect($tasks);
        $progress = new \stdClass();
        $progress->completed = [];
        $pending = 0;
        foreach ($futures as $future) {
            if ($future->isComplete()) {
                $progress->completed[] = $future;
                continue;
            }
            ++$pending;
            $future->finally(static function () use ($progress, $future): void {
                $progress->completed[] = $future;
                Runtime::wake($progress);
            })->ignore();
        }
        try {
            // Looking at each as it completes throws the earliest failure, whatever its place.
            for ($seen = 0, $count = \count($futures); $pending > 0 && $seen < $count; ++$seen) {
                while (!isset($progress->completed[$seen])) {
                    Runtime::park($progress, true, $futures);
                }
                $progress->completed[$seen]->await();
            }

            return \array_map(static fn (Future $future): mixed => $future->await(), $futures);
        } catch (CancelledException $cancelled) {
            throw self::causeAmong($futures) ?? $cancelled;
        }
    }

    /**
     * @param iterable<mixed, mixed> $tasks
     * @return array<Future<mixed>>
     */
    private static function collect(iterable $tasks): array
    {
        $futures = [];
        foreach ($tasks as $key => $future) {
            if (!$future instanceof Future) {
                $given = \get_debug_type($future);
                throw new \TypeError(self::ARGUMENT . " must contain only Amp\\Future objects, {$given} given");
            }
            if (!\is_int($key) && !\is_string($key)) {
                $given = \get_debug_type($key);
                throw new \TypeError(self::ARGUMENT . " must have keys of type int or string, {$given} given");
            }
            if (isset($futures[$key])) {
                $shown = \is_int($key) ? $key : "\"{$key}\"";
                throw new \ValueError(self::ARGUMENT . " must not repeat a key, {$shown} came twice");
            }
            $futures[$key] = $future;
        }

        return $futures;
    }

    /**
     * A failing task cancels its scope before its future's callbacks have run.
     *
     * @param array<Future<mixed>> $futures
     */
    private static function causeAmong(array $futures): ?\Throwable
    {
        foreach ($futures as $future) {
            try {
                $future->isComplete() && $future->await();
            } catch (CancelledException) {
                continue;
            } catch (\Throwable $failure) {
                return $failure;
            }
        }

        return null;
    }
}
