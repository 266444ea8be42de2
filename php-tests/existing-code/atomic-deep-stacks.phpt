--TEST--
One atomic frame anywhere in a deep stack is found, among more harmless methods than the gate remembers
--FILE--
<?php
use Phaenon\Concurrent\Atomic;

require __DIR__ . '/../support/atomic.php';

class Layer
{
    public function __construct(private ?Layer $next)
    {
    }

    public function handle()
    {
        return $this->next ? $this->next->handle() : overlaps();
    }

    public function closure(): Closure
    {
        return fn () => $this->next ? $this->next->handle() : overlaps();
    }
}

// All share one method, so only the called class tells them apart.
#[Atomic]
class Marked extends Layer
{
}

for ($number = 0; $number < 3000; ++$number) {
    eval("class Layer$number extends Layer {}");
}

function stack(array $classes): Layer
{
    return array_reduce(array_reverse($classes), fn ($next, $class) => new $class($next));
}

mt_srand(1);
$seen = [];
for ($round = 0; $round < 120; ++$round) {
    // One class in all frames looks like a recursion.
    $classes = array_map(fn () => 'Layer' . ($round % 3 ? mt_rand(0, 2999) : 0), range(0, mt_rand(0, 150)));
    $seen['harmless'][turns(stack($classes)->handle(...))] = true;
    $classes[[0, count($classes) - 1, array_rand($classes)][mt_rand(0, 2)]] = Marked::class;
    $seen['marked'][turns(stack($classes)->handle(...))] = true;
}
show('harmless', array_keys($seen['harmless']));
show('marked', array_keys($seen['marked']));

$tasks = [stack(['Layer7'])->handle(...), stack(['Layer7'])->closure(), stack(['Layer1', 'Layer7'])->handle(...)];
show('before it is listed', array_map(turns(...), $tasks));
ini_set('phaenon.atomic', 'Layer7');
show('once it is', array_map(turns(...), $tasks));
?>
--EXPECT--
harmless: ["overlap"]
marked: ["take turns"]
before it is listed: ["overlap","overlap","overlap"]
once it is: ["take turns","take turns","take turns"]
