--TEST--
Random trees of tasks see in PerTask properties what they would see in variables that are copied at each spawn
--INI--
opcache.jit_hot_func=2
opcache.jit_hot_loop=2
opcache.jit_hot_return=2
opcache.jit_hot_side_exit=2
--FILE--
<?php
use Phaenon\Concurrent\PerTask;
use Phaenon\Concurrent\Scope;
use Random\Engine\Mt19937;
use Random\Randomizer;

ini_set('phaenon.per_task', '$global');

final class Box
{
    #[PerTask] public static int $static = 0;
    #[PerTask] public int $number = 0;
    #[PerTask] public array $list = [];

    public function __construct(#[PerTask] public int $given)
    {
    }

    public function set(int $number): void
    {
        $this->number = $number;
    }
}

/** @param array<string, mixed> $model what this task has written or inherited */
function act(Randomizer $random, ArrayObject $boxes, array $model, int $depth): array
{
    for ($step = $random->getInt(3, 12); $step > 0; $step--) {
        [$at, $value] = [$random->getInt(0, count($boxes) - 1), $random->getInt(1, 999)];
        $box = $boxes[$at];
        $seeded = fn () => new Randomizer(new Mt19937($value));
        $child = fn () => act($seeded(), $boxes, $model, $depth + 1);
        match ($random->getInt($depth < 3 ? 0 : 2, 11)) {
            0 => Scope::spawn($child),
            1 => Scope::map([1, 2], $child),
            2 => $boxes[] = new Box(count($boxes)),
            3, 4 => $box->set($model["number $at"] = $value),
            5 => $box->list[] = $model["list $at"][] = $value,
            6 => Box::$static = $model['static'] = $value,
            7 => $GLOBALS['global'] = $model['global'] = $value,
            8 => (function (int &$alias) use ($value) {
                Scope::sleep(0);
                $alias = $value;
            })($box->number) ?? $model["number $at"] = $value,
            9 => (new Fiber(fn () => [Scope::sleep(0), $box->set($value)]))->start() ?? $model["number $at"] = $value,
            10 => Scope::sleep(0),
            11 => gc_collect_cycles(),
        };
        $expected = [$model["number $at"] ?? 0, $model["list $at"] ?? [], $at, $model['static'], $model['global']];
        $seen = fn () => [$box->number, $box->list, $box->given, Box::$static, $GLOBALS['global']];
        if ($value % 3 === 0 && $seen() !== $expected) {
            throw new LogicException(json_encode([$box, Box::$static, $GLOBALS['global'], $expected]));
        }
    }
    return $model;
}

for ($seed = 1; $seed <= 150; $seed++) {
    [$boxes, $random] = [new ArrayObject([new Box(0)]), new Randomizer(new Mt19937($seed))];
    $model = ['static' => Box::$static, 'global' => $global = $seed];
    for ($scopes = 0; $scopes < 3; $scopes++) {
        $model = Scope::run(fn () => act($random, $boxes, $model, 0));
    }
}
echo "all agree\n";
?>
--EXPECT--
all agree
