<?php

// The native classes that only Phaenon's own PHP calls, for `make types`: never load this file.

namespace Phaenon\Internal;

use Closure;
use Scope;
use Throwable;

final class Pools
{
    public static function lend(object $pool, int $size, Closure $callback): mixed
    {
    }

    public static function watch(object $entry, Closure $open): mixed
    {
    }

    public static function hasHungUp(object $entry): bool
    {
    }

    public static function isVacant(object $connection): bool
    {
    }

    public static function isKept(object $connection): bool
    {
    }

    public static function mayInsert(object $connection, string $sql): bool
    {
    }

    public static function sessionEffect(object $connection, string $sql, bool $inTransaction, bool $hasParameters): int
    {
    }

    public static function inTurn(object $pool, Closure $attempt): mixed
    {
    }

    public static function notify(): void
    {
    }
}

final class Requests
{
    public static function newState(): ScopeState
    {
    }

    public static function rootState(): ScopeState
    {
    }

    public static function currentScope(): ?Scope
    {
    }

    /** @return array<string, string> */
    public static function headers(): array
    {
    }

    public static function run(Scope $scope, object $state, Closure $closure, array $args): mixed
    {
    }
}

final class Runtime
{
    public static function park(object $key, bool $cancellable, ?array $futures = null): void
    {
    }

    public static function wake(object $key): void
    {
    }

    public static function useFutures(): void
    {
    }

    public static function queue(Closure $callback): void
    {
    }

    public static function schedule(int $hrtime, Closure $callback): int
    {
    }

    public static function unschedule(int $id): void
    {
    }

    /** @return array{?float, bool} */
    public static function tick(): array
    {
    }

    /** @return resource */
    public static function reactorStream(): mixed
    {
    }

    public static function setAlarm(?float $seconds = null): void
    {
    }

    public static function canCatch(int $signal): bool
    {
    }

    public static function catchSignals(array $signals): int
    {
    }

    public static function hasCaught(int $id): bool
    {
    }

    public static function onSignal(int $id, ?Closure $callback = null): void
    {
    }

    public static function releaseSignals(int $id): void
    {
    }

    public static function telemetry(bool $inFibers): mixed
    {
    }

    public static function setTelemetry(object $storage): void
    {
    }

    public static function watch(mixed $stream, bool $writable): int
    {
    }

    public static function unwatch(int $id): void
    {
    }

    /** @return list<int> */
    public static function turn(?float $timeout = null): array
    {
    }
}

final class Scopes
{
    public static function cancel(int $id, Throwable $reason): void
    {
    }

    public static function local(object $local, mixed $default): mixed
    {
    }

    public static function bind(object $local, mixed $value, Closure $body): mixed
    {
    }

    public static function withPermit(object $owner, int $permits, Closure $callback): mixed
    {
    }
}

final class Tasks
{
    public static function id(): int
    {
    }

    public static function separate(object $object, array $properties, bool $overlaps = false): void
    {
    }

    public static function share(object $object, array $properties): void
    {
    }

    public static function unshare(object $object): void
    {
    }

    public static function own(object $object, mixed $replaced = null): void
    {
    }

    public static function rememberMakers(string $class): void
    {
    }

    public static function runForMaker(mixed $object, mixed $callback): bool
    {
    }

    public static function recast(object $object, string $class): void
    {
    }

    public static function waitInGetters(string $class): void
    {
    }
}
