--TEST--
The cycle collector never finds per-task properties half exchanged
--FILE--
<?php
use Phaenon\Concurrent\PerTask;
use Phaenon\Concurrent\Scope;

class Holder
{
    #[PerTask] public static $one = [];
    #[PerTask] public static $other = [];
    #[PerTask] public array $list = [1];
    public $cycle;

    public function __destruct()
    {
        isset(self::$one, self::$other) || print("a destructor has seen one unset\n");
    }
}

/** Leaves garbage, and the collector this many roots short of running. */
function nearCollection(int $short): array
{
    gc_collect_cycles();
    $garbage = new Holder();
    $garbage->cycle = $garbage;
    unset($garbage);
    for ($roots = [], $left = gc_status()['threshold'] - gc_status()['roots'] - $short; $left > 0; $left--) {
        $roots[] = $root = new stdClass();
    }
    return $roots;
}

$holders = array_map(fn () => new Holder(), range(1, 20));
for ($short = 1; $short < 12; $short++) {
    // This leaves references behind.
    array_map(fn ($holder) => sort($holder->list), $holders);
    Holder::$one = Holder::$other = [$short];
    $roots = nearCollection($short);
    Scope::map([1], function () use ($short, &$roots) {
        Holder::$one = Holder::$other = [-$short];
        Scope::map([1], fn () => 1);
        $roots = nearCollection($short);
    });
}
var_dump(Holder::$one[0]);
?>
--EXPECT--
int(11)
