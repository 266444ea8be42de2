<?php

declare(strict_types=1);

namespace Phaenon\Internal;

use Phaenon\Concurrent\PerTask;

/** Has the tasks that miss the same key of a Symfony cache pool take turns, so that it is computed once. */
final class SymfonyCache
{
    /** @var array<string, object> The keys being computed, each with what its waiters queue on. */
    private static array $taken = [];

    /** @var array<int, array{list<string>, string}> For each waiter: the keys that it holds up, and the one it wants. */
    private static array $waiting = [];

    /** @var list<string> The keys that the running task and its spawners are computing. */
    #[PerTask]
    private static array $held = [];

    private function __construct(private readonly \Closure $wrapper)
    {
    }

    public static function beforeMiss(object $pool): void
    {
        $wrapper = $pool->setCallbackWrapper(null)(...);
        $isOurs = (new \ReflectionFunction($wrapper))->getClosureThis() instanceof self;
        $pool->setCallbackWrapper($isOurs ? $wrapper : (new self($wrapper))->miss(...));
    }

    /** @param mixed ...$rest what sets the item's metadata, a logger, and in newer versions the beta */
    private function miss(callable $compute, object $item, bool &$save, object $pool, mixed ...$rest): mixed
    {
        $key = \spl_object_id($pool) . ':' . $item->getKey();
        $wasTaken = isset(self::$taken[$key]);
        if (!self::take($key)) {
            return $compute($item, $save);
        }
        self::$held[] = $key;
        try {
            // An infinite beta asks for a new value.
            if ($wasTaken && ($rest[2] ?? null) !== \INF && ($stored = $pool->getItem($item->getKey()))->isHit()) {
                $save = false;

                return $stored->get();
            }
            $value = ($this->wrapper)($compute, $item, $save, $pool, ...$rest);
            if ($save) {
                $rest[0]($item);
                $pool->save($item->set($value));
                $save = false;
            }

            return $value;
        } finally {
            \array_pop(self::$held);
            unset(self::$taken[$key]);
            Pools::notify();
        }
    }

    /** False if waiting would never end, or would let other tasks into atomic code. */
    private static function take(string $key): bool
    {
        $queue = self::$taken[$key] ?? new \stdClass();
        $attempt = static function () use ($key, $queue): ?bool {
            if (isset(self::$taken[$key])) {
                return null;
            }
            self::$taken[$key] = $queue;

            return true;
        };
        if ($attempt()) {
            return true;
        }
        if (self::leadsToOwn($key)) {
            return false;
        }
        self::$waiting[$task = Tasks::id()] = [self::$held, $key];
        try {
            return Pools::inTurn($queue, $attempt) === true;
        } finally {
            unset(self::$waiting[$task]);
        }
    }

    /** Whether the computing of `$key` waits for one that the running task holds up. */
    private static function leadsToOwn(string $key): bool
    {
        foreach (self::$waiting as [$held, $wanted]) {
            if (\in_array($key, $held, true) && self::leadsToOwn($wanted)) {
                return true;
            }
        }

        return \in_array($key, self::$held, true);
    }
}
