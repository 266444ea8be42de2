--TEST--
Random task trees: no task outlives its scope and no failure is lost
--FILE--
<?php
use Amp\DeferredCancellation;
use Amp\Future;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

final class Failure extends Exception
{
}

/** One random tree. Every choice comes from the seed, so the shape does not depend on timing. */
final class Tree
{
    public static array $seen = ['tasks' => 0, 'failures' => 0, 'chained' => 0, 'cancelled' => 0, 'returned' => 0];
    private Random\Randomizer $random;
    private SplObjectStorage $unreported;

    public function __construct(private int $seed)
    {
        $this->random = new Random\Randomizer(new Random\Engine\Mt19937($seed));
        $this->unreported = new SplObjectStorage();
        $this->report(caught($this->scope(0, false)));
        $this->check(count($this->unreported) === 0, 'a failure was lost');
        $this->check(Scope::tasks() === [], 'tasks are left');
    }

    private function scope(int $depth, bool $bounded): Closure
    {
        $shield = $this->random->getInt(0, 5) === 0;
        $timeout = [null, null, null, 0, 0.001, 0.003][$this->random->getInt(0, 5)];
        $body = $this->steps($depth + 1, $timeout !== null || ($bounded && !$shield));

        return function () use ($shield, $timeout, $body) {
            $scope = (object) ['live' => 0, 'first' => null, 'source' => new DeferredCancellation()];
            $error = caught(fn () => $shield
                ? Scope::shield(fn () => $this->perform($body, $scope), $timeout)
                : Scope::run(fn () => $this->perform($body, $scope), $timeout, $scope->source->getCancellation()));
            $this->check($scope->live === 0, 'a task outlived its scope');
            $this->check(!$scope->first instanceof Failure || $error instanceof Failure, 'cancellation came first');
            $error && throw $error;
        };
    }

    /** $bounded says that a deadline will end an endless sleep. */
    private function steps(int $depth, bool $bounded): Closure
    {
        $steps = array_map(fn () => $this->step($depth, $bounded), range(0, $this->random->getInt(0, 3)));

        return function (object $scope) use ($steps) {
            foreach ($steps as $step) {
                $step($scope);
            }
        };
    }

    private function step(int $depth, bool $bounded): Closure
    {
        $kind = $this->random->getInt($depth < 5 ? 0 : 9, 16);
        $inner = match (true) {
            $kind <= 6 => $this->steps($depth + 1, $bounded),
            $kind <= 8 => $this->scope($depth, $bounded),
            default => null,
        };

        return match ($kind) {
            0, 1, 2, 3 => fn ($scope) => $this->spawn($scope, $inner),
            4 => fn ($scope) => $this->spawn($scope, $inner)->await(),
            5 => fn ($scope) => Scope::all([$this->spawn($scope, $inner)]),
            6 => function ($scope) use ($inner) {
                try {
                    $inner($scope);
                } finally {
                    Scope::cancelled() && $this->fail();
                }
            },
            7 => $inner,
            8 => fn () => $this->report(caught($inner)),
            9 => $this->fail(...),
            10 => fn ($scope) => $scope->source->cancel(),
            11 => fn () => Scope::checkpoint(),
            12 => fn () => Scope::sleep($bounded ? NEVER : 0.001),
            13 => fn () => phasync\hooked\usleep(500),
            default => fn () => Scope::sleep(0),
        };
    }

    private function spawn(object $scope, Closure $steps): Future
    {
        self::$seen['tasks']++;
        $scope->live++;
        return Scope::spawn(function () use ($scope, $steps) {
            try {
                $this->perform($steps, $scope);
            } finally {
                $scope->live--;
            }
        });
    }

    private function perform(Closure $steps, object $scope): void
    {
        $error = caught(fn () => $steps($scope));
        $scope->first ??= $error;
        $error && throw $error;
    }

    private function fail(): never
    {
        $failure = new Failure();
        $this->unreported[$failure] = true;
        throw $failure;
    }

    private function report(?Throwable $error): void
    {
        self::$seen[$error === null ? 'returned' : ($error instanceof Failure ? 'failures' : 'cancelled')]++;
        foreach (chain($error) as $position => $link) {
            $this->check(!$link instanceof Error, $link->getMessage());
            self::$seen['chained'] += (int) ($position > 0 && $link instanceof Failure);
            unset($this->unreported[$link]);
        }
    }

    private function check(bool $holds, string $otherwise): void
    {
        $holds || print("seed $this->seed: $otherwise\n");
    }
}

for ($seed = 1; $seed <= 600; $seed++) {
    new Tree($seed);
}
report('often seen', fn () => array_keys(array_filter(Tree::$seen, fn ($count) => $count >= 50)));
?>
--EXPECT--
often seen: ["tasks","failures","chained","cancelled","returned"]
