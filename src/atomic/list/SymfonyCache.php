<?php

declare(strict_types=1);

namespace Phaenon\Internal;

use Phaenon\Concurrent\Semaphore;

/** Has the tasks that miss the same key of a Symfony cache pool take turns, so that it is computed once. */
final class SymfonyCache
{
    /** @var array<string, \WeakReference<Semaphore>> By pool and key. */
    private static array $turns = [];

    public static function beforeMiss(object $pool): void
    {
        $wrapper = $pool->setCallbackWrapper(null);
        $isOurs = $wrapper instanceof \Closure
            && (new \ReflectionFunction($wrapper))->getClosureScopeClass()?->name === self::class;
        $pool->setCallbackWrapper($isOurs ? $wrapper : self::wrap($wrapper));
    }

    private static function wrap(callable $wrapper): \Closure
    {
        return static function (callable $compute, object $item, bool &$save, object $pool, mixed ...$rest) use ($wrapper): mixed {
            $name = \spl_object_id($pool) . ':' . $item->getKey();
            $turn = (self::$turns[$name] ?? null)?->get();
            // An infinite beta asks for a new value.
            $looksAgain = $turn !== null && ($rest[2] ?? null) !== \INF;
            self::$turns[$name] = \WeakReference::create($turn ??= new Semaphore(1));
            try {
                return $turn->use(static function () use ($wrapper, $compute, $item, &$save, $pool, $rest, $looksAgain): mixed {
                    if ($looksAgain && ($stored = $pool->getItem($item->getKey()))->isHit()) {
                        $save = false;

                        return $stored->get();
                    }
                    $value = $wrapper($compute, $item, $save, $pool, ...$rest);
                    if ($save) {
                        $rest[0]($item);
                        $pool->save($item->set($value));
                        $save = false;
                    }

                    return $value;
                });
            } finally {
                unset($turn);
                if (self::$turns[$name]->get() === null) {
                    unset(self::$turns[$name]);
                }
            }
        };
    }
}
