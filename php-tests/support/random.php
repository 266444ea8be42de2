<?php

/**
 * Seeded random programs over shared resources. Each file in random/ returns one Kind of resource.
 *
 * RANDOM_SECONDS keeps a test making programs for that long. RANDOM_SEED is the seed of its first program. A seed fixes
 * the program, but not its timing, so a fault may take several runs to show again. RANDOM_LOG names a file that is
 * told which seeds have run.
 */

namespace Phaenon\Tests\Random;

use Phaenon\Concurrent\Scope;

use function Phaenon\Tests\eventually;

require_once __DIR__ . '/amp.php';
require_once __DIR__ . '/databases.php';
require_once __DIR__ . '/processes.php';
require_once __DIR__ . '/streams.php';
require_once __DIR__ . '/random-kind.php';
require_once __DIR__ . '/random-client.php';
require_once __DIR__ . '/random-program.php';
require_once __DIR__ . '/random-redis.php';
require_once __DIR__ . '/random-sql.php';

const PROGRAMS = 24;
const HUNG_AFTER = 60;

/** @return array<string, Kind> */
function kinds(string ...$names): array
{
    return array_combine($names, array_map(fn (string $name): Kind => require __DIR__ . "/random/$name.php", $names));
}

/** For SKIPIF sections. */
function needs(string ...$names): void
{
    \needs(...array_merge_recursive(...array_map(fn (Kind $kind) => $kind->needs(), array_values(kinds(...$names)))));
}

/** Runs programs that mix the named kinds, and prints "no fault" or the faults of the first program that has any. */
function run(string ...$names): void
{
    $kinds = kinds(...$names);
    array_map(fn (Kind $kind) => $kind->start(), $kinds);
    throwWarnings();
    $first = (int) (getenv('RANDOM_SEED') ?: 1);
    $until = time() + (int) getenv('RANDOM_SECONDS');
    [$held, $memory, $completed, $actions] = [descriptors(), new MemoryWatch(), [], 0];
    for ($seed = $first; $seed < $first + PROGRAMS || time() < $until; $seed++) {
        $done = check($seed, $kinds);
        [$completed, $actions, $done] = [$completed + array_flip($done), $actions + count($done), null];
        gc_collect_cycles();
        if (!eventually(fn () => !array_diff(descriptors(), $held))) {
            report("seed $seed has left open:", array_diff(descriptors(), $held), []);
        }
        $memory->note();
    }
    $memory->isGrowing() && !array_filter($kinds, fn (Kind $kind) => $kind->leaksNatively())
        && print("memory keeps growing\n");
    foreach ($kinds as $name => $kind) {
        $isCovered = fn (string $action): bool => isset($completed["$name: $action"]);
        $covered = array_filter(array_keys($kind->actions()), $isCovered);
        // A few programs over many kinds cannot try everything.
        count($covered) >= (count($kinds) > 1 ? 1 : count($kind->actions())) || print("too little of $name ran\n");
    }
    echo "no fault\n";
    if ($log = getenv('RANDOM_LOG')) {
        $line = sprintf("%s: seeds %d to %d, %d actions\n", implode('+', $names), $first, $seed - 1, $actions);
        file_put_contents($log, $line, FILE_APPEND);
    }
}

function throwWarnings(): void
{
    set_error_handler(function (int $level, string $message, string $file, int $line): bool {
        $isReported = error_reporting() & $level & ~E_DEPRECATED & ~E_USER_DEPRECATED;
        return $isReported ? throw new \ErrorException($message, 0, $level, $file, $line) : true;
    });
}

/** @return list<string> the actions that the program has completed; on a fault, the script ends */
function check(int $seed, array $kinds): array
{
    $program = new Program($seed, $kinds);
    Scope::first([$program->run(...), fn () => reportHang($seed, $program)]);
    ($faults = $program->audit()) && report("seed $seed:", $faults, $program->events);
    return $program->completed;
}

function report(string $headline, array $lines, array $events): never
{
    exit(implode("\n", [$headline, ...array_slice($lines, 0, 20), 'after:', ...$events, '']));
}

function reportHang(int $seed, Program $program): never
{
    Scope::sleep(HUNG_AFTER);
    $places = array_map(fn (array $task): string => "{$task['waitsFor']} at {$task['at']}", Scope::tasks());
    report("seed $seed hangs in:", $places, $program->events);
}

/** @return list<string> what the process has open, but for the few descriptors that an event loop makes and keeps */
function descriptors(): array
{
    $targets = array_map(fn (string $path): string => (string) @readlink($path), glob('/proc/self/fd/*'));
    $ofLoops = preg_grep('/^anon_inode:\[(eventpoll|eventfd|timerfd|signalfd)/', $targets);
    return array_values(array_filter(count($ofLoops) > 8 ? $targets : array_diff($targets, $ofLoops)));
}

/** Tells a leak from the caches and idle fibers that the first programs leave. */
final class MemoryWatch
{
    private const WARM_UP = PROGRAMS / 2;

    private int $programs = 0;
    private int $highest = 0;
    private int $whenWarm = 0;
    private int $rises = 0;

    public function note(): void
    {
        $used = memory_get_usage();
        if (++$this->programs <= self::WARM_UP) {
            $this->whenWarm = $used;
        } elseif ($used > $this->highest) {
            $this->rises++;
        }
        $this->highest = max($this->highest, $used);
    }

    public function isGrowing(): bool
    {
        $allowed = 9 + ($this->programs - PROGRAMS) ** 0.5 * 3;
        return $this->rises > $allowed || memory_get_usage() - $this->whenWarm > 4 << 20;
    }
}
