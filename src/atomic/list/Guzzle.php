<?php

declare(strict_types=1);

namespace Phaenon\Internal;

use GuzzleHttp\Promise\Promise;
use GuzzleHttp\Promise\TaskQueue;
use GuzzleHttp\Promise\Utils;

/** Whichever task waits runs the callbacks of all promises. Each is to see the per-task state of its `then()`. */
final class Guzzle
{
    public static function prepare(): void
    {
        Tasks::rememberMakers(Promise::class);
        $old = class_exists(Utils::class) ? Utils::queue() : null;
        if (!$old instanceof TaskQueue || $old::class !== TaskQueue::class) {
            return;
        }
        $new = new class (false) extends TaskQueue {
            public function add(callable $task): void
            {
                foreach (Guzzle::steps($task) as [$promise, $step]) {
                    parent::add(static fn (): mixed => Tasks::runForMaker($promise, $step) || $step());
                }
            }
        };
        // The old one may be held elsewhere, and runs at shutdown.
        // @mago-expect analysis:invalid-property-read(2),invalid-property-write(2) (it is bound below)
        $join = static function (TaskQueue $old, TaskQueue $new): void {
            $new->queue = &$old->queue;
            $new->enableShutdown = &$old->enableShutdown;
        };
        \Closure::bind($join, null, TaskQueue::class)($old, $new);
        Utils::queue($new);
    }

    /** @return list<array{mixed, callable}> its callbacks, each with the promise that its `then()` returned */
    public static function steps(callable $task): array
    {
        $function = $task instanceof \Closure ? new \ReflectionFunction($task) : null;
        $isGuzzles = str_starts_with($function?->getClosureScopeClass()->name ?? '', 'GuzzleHttp\Promise\\');
        $used = $isGuzzles ? $function?->getStaticVariables() : [];
        if (!isset($used['id'], $used['handlers']) || \count($used['handlers']) === 1) {
            return [[$used['handlers'][0][0] ?? $used['p'] ?? $used['promise'] ?? null, $task]];
        }
        // @mago-expect analysis:invalid-method-access (it is bound below)
        $step = static fn (array $handler): array
            => [$handler[0], static fn (): mixed => Promise::callHandler($used['id'], $used['value'], $handler)];

        return array_map(\Closure::bind($step, null, Promise::class), array_values($used['handlers']));
    }
}
