<?php

namespace Phaenon\Tests\Random;

use Closure;
use Random\Engine\Xoshiro256StarStar;
use Random\Randomizer;

/** A kind of resource that the tasks of a random program share. */
abstract class Kind
{
    /** @return array{extensions?: list<string>, programs?: list<string>, libraries?: list<string>} */
    public function needs(): array
    {
        return [];
    }

    public function leaksNatively(): bool
    {
        return false;
    }

    /** Starts its servers, once for all programs. */
    public function start(): void
    {
    }

    /** How many of its handles one program may share. */
    public function mostHandles(): int
    {
        return 2;
    }

    /** Makes a handle, in a task. A program shares a few, and drops them at any time. Some kinds need none. */
    public function open(Step $step): mixed
    {
        return null;
    }

    /**
     * What a task can do with a handle. An action throws if a call fails, which counts as a fault unless something on
     * that handle was cancelled, or it was closed. A wrong answer, which is always a fault, goes to `$step->expect()`.
     *
     * @return array<string, Closure(mixed, Step): mixed>
     */
    abstract public function actions(): array;

    /** Closes a handle that other tasks may be using. */
    public function close(mixed $handle, Step $step): void
    {
    }

    /** Checks what a program has left, once its tasks and handles are gone, and lets go of all that it held. */
    public function audit(Step $step): void
    {
    }
}

/** One node of a program. Its choices depend only on the seed and on its place in the tree. */
final class Step
{
    /** Letters and digits that no other step has, in any program. */
    public readonly string $token;
    /** Runs more of the program in this task: it may wait, spawn, or use other handles, but never this one. */
    public Closure $meanwhile;
    private Randomizer $random;
    private int $children = 0;

    /** @param Closure(string): void $report */
    public function __construct(public readonly string $path, private Closure $report)
    {
        $this->token = 't' . substr(md5($path), 0, 15);
        $this->random = new Randomizer(new Xoshiro256StarStar(crc32($path)));
    }

    public function child(): self
    {
        return new self($this->path . '.' . $this->children++, $this->report);
    }

    public function between(int $least, int $most): int
    {
        return $this->random->getInt($least, $most);
    }

    public function pick(mixed ...$choices): mixed
    {
        return $choices[$this->between(0, count($choices) - 1)];
    }

    public function meanwhile(): void
    {
        ($this->meanwhile)();
    }

    public function expect(string $what, mixed $expected, mixed $actual): void
    {
        if ($expected !== $actual) {
            $show = \Phaenon\Tests\show(...);
            ($this->report)("$what: expected {$show($expected)}, got {$show($actual)}");
        }
    }
}

/** Ends a transaction after a failure. No cancellation cuts it short, but the connection may be gone. */
function cleanUp(Closure $call): void
{
    try {
        \Phaenon\Concurrent\Scope::shield($call);
    } catch (\Exception | \Error) {
    }
}

/** For a call that waits for another action, which may never come. */
function briefly(Step $step, Closure $call): void
{
    try {
        \Phaenon\Concurrent\Scope::run($call, $step->between(0, 5000) / 1e6);
    } catch (\Amp\CancelledException) {
    }
}
