<?php

namespace Phaenon\Tests\Random;

use Amp\CancelledException;
use Closure;
use Phaenon\Concurrent\Scope;
use Throwable;

final class PlannedFailure extends \Exception
{
}

/** What has happened to one handle. It outlives the handle, so that a failure is judged when all is known. */
final class History
{
    public bool $wasDisturbed = false;
    /** @var list<string> */
    public array $failures = [];
}

/**
 * A random tree of tasks over a row of shared handles.
 *
 * In the middle of an action on one handle, a task uses only handles further along the row. So no program deadlocks
 * by itself. Programs with an odd seed have no cancellations and close nothing: in those, no call may fail.
 */
final class Program
{
    private const DEPTH = 4;

    /** @var list<string> the actions that have run to their end */
    public array $completed = [];
    /** @var list<string> what has happened on the handles, to explain a fault */
    public array $events = [];
    /** @var list<string> the kind at each place in the row */
    private array $row = [];
    /** @var array<int, array{mixed, History}> */
    private array $handles = [];
    /** @var list<History> */
    private array $histories = [];
    /** @var list<string> */
    private array $faults = [];
    private Step $root;
    private bool $isCalm;

    /** @param array<string, Kind> $kinds */
    public function __construct(int $seed, private array $kinds)
    {
        $this->root = new Step("$seed", fn (string $fault) => $this->faults[] = $this->events[] = $fault);
        $this->isCalm = $seed % 2 === 1;
        for ($places = $this->root->between(1, count($kinds) > 1 ? 5 : 2); $places > 0; $places--) {
            $name = $this->root->pick(...array_keys($kinds));
            count(array_keys($this->row, $name)) < $kinds[$name]->mostHandles() && $this->row[] = $name;
        }
    }

    public function run(): void
    {
        // Some handles are there before any task, and the others are opened by the first tasks to need them.
        foreach (array_keys($this->row) as $place) {
            $this->root->pick(true, true, false) && $this->handle($place, $this->root->child());
        }
        $tasks = array_map(fn () => $this->root->child(), range(1, $this->root->between(3, 6)));
        Scope::map($tasks, fn (Step $step) => $this->scope($step, 1, 0));
    }

    /** @return list<string> the faults */
    public function audit(): array
    {
        $this->handles = [];
        gc_collect_cycles();
        $this->root->expect('tasks', [], Scope::tasks());
        foreach (array_unique($this->row) as $name) {
            $this->kinds[$name]->audit($this->root);
        }
        foreach ($this->histories as $history) {
            $history->wasDisturbed || array_push($this->faults, ...$history->failures);
        }
        return $this->faults;
    }

    /** `$from` is the first place in the row that the steps may use. */
    private function steps(Step $parent, int $depth, int $from): void
    {
        for ($count = $parent->between(1, $depth < 3 ? 4 : 2); $count > 0; $count--) {
            $this->step($parent->child(), $depth + 1, $from);
        }
    }

    private function step(Step $step, int $depth, int $from): void
    {
        $choices = ['yield', 'sleep', 'collect'];
        if ($from < count($this->row)) {
            $place = $step->between($from, count($this->row) - 1);
            array_push($choices, ...array_fill(0, 10, 'act'), ...[$step->pick('drop', 'close', 'act')]);
        }
        if ($depth < self::DEPTH) {
            array_push($choices, 'spawn', 'spawn', 'await', 'scope', 'scope', 'shield', 'race', 'fail');
        }
        $inner = fn (Step $step): Closure => fn () => $this->steps($step, $depth, $from);
        $choice = $step->pick(...$choices);
        match ($this->isCalm && in_array($choice, ['close', 'race', 'fail']) ? 'yield' : $choice) {
            'yield' => Scope::sleep(0),
            'sleep' => usleep($step->between(1, 2000)),
            'collect' => gc_collect_cycles(),
            'act' => $this->act($step, $depth, $place),
            'drop' => $this->drop($place),
            'close' => $this->close($step, $place),
            'spawn' => Scope::spawn($inner($step)),
            'await' => Scope::spawn($inner($step))->await(),
            'scope' => $this->scope($step, $depth, $from),
            'shield' => Scope::shield($inner($step)),
            'race' => Scope::first([$inner($step->child()), $inner($step->child())]),
            'fail' => $this->beside($inner($step->child()), $step->between(0, 4000)),
        };
    }

    private function scope(Step $step, int $depth, int $from): void
    {
        $timeout = $this->isCalm ? null : $step->pick(null, 0, ...array_map(
            fn (int $most): float => $step->between(1, $most) / 1e6,
            [2_000, 10_000, 40_000],
        ));
        try {
            Scope::run(fn () => $this->steps($step, $depth, $from), $timeout);
        } catch (CancelledException) {
            $step->expect('cancelled without a cause', false, $this->isCalm);
        }
    }

    /** Runs the steps beside a task that fails. */
    private function beside(Closure $steps, int $microseconds): void
    {
        try {
            \together($steps, fn () => usleep($microseconds) ?? throw new PlannedFailure());
        } catch (PlannedFailure) {
        }
    }

    private function act(Step $step, int $depth, int $place): void
    {
        $actions = $this->kinds[$this->row[$place]]->actions();
        $name = $step->pick(...array_keys($actions));
        $label = "{$this->row[$place]}: $name";
        $rest = $step->child();
        $step->meanwhile = fn () => $this->steps($rest, $depth + 1, $place + 1);
        [$handle, $history] = $this->handle($place, $step->child());
        try {
            $this->note($step, $history, "$label, $step->token");
            $actions[$name]($handle, $step);
            $this->note($step, $history, 'done');
            $this->completed[] = $label;
        } catch (Throwable $error) {
            $where = basename($error->getFile()) . ':' . $error->getLine();
            $history->failures[] = "$label: " . $error::class . " at $where: " . $error->getMessage();
            $this->note($step, $history, end($history->failures));
            $history->wasDisturbed = $history->wasDisturbed || Scope::cancelled();
            // A handle whose call was only cancelled stays, so that the next task meets what was left on it.
            if ($error instanceof CancelledException) {
                throw $error;
            } elseif (($this->handles[$place][1] ?? null) === $history) {
                unset($this->handles[$place]);
            }
        }
    }

    /** @return array{mixed, History} */
    private function handle(int $place, Step $step): array
    {
        if (!isset($this->handles[$place])) {
            $handle = $this->kinds[$this->row[$place]]->open($step);
            $this->handles[$place] = [$handle, $this->histories[] = new History()];
        }
        return $this->handles[$place];
    }

    /** Leaves the handle to the next collection, in whichever task that happens. */
    private function drop(int $place): void
    {
        abandon($this->handles[$place] ?? null);
        unset($this->handles[$place]);
    }

    private function close(Step $step, int $place): void
    {
        if (isset($this->handles[$place])) {
            [$handle, $history] = $this->handles[$place];
            unset($this->handles[$place]);
            $history->wasDisturbed = true;
            $this->note($step, $history, 'closing');
            $this->kinds[$this->row[$place]]->close($handle, $step);
            $this->note($step, $history, 'closed');
        }
    }

    private function note(Step $step, History $history, string $event): void
    {
        $this->events[] = "$step->path on handle " . array_search($history, $this->histories, true) . ": $event";
    }
}

/** Keeps the value alive until cycles are next collected. */
function abandon(mixed $value): void
{
    $cycle = new \stdClass();
    $cycle->members = [$cycle, $value];
}
