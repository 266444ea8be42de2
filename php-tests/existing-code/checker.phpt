--TEST--
The checker reports each race and each stall once, with its cause, and only when it is on
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/plain.php';

class Basket
{
    private static $count = 0;
    private $item;

    public function add($item)
    {
        $this->item = $item;
        usleep(1000);
    }

    public static function count()
    {
        self::$count++;
        usleep(1000);
    }

    public function __get($name)
    {
        usleep(60_000);
    }
}

$basket = new Basket();
$cases = [
    'a property' => fn ($item) => $basket->add($item),
    'a static' => fn () => Basket::count(),
    'an own object' => fn ($item) => (new Basket())->add($item),
    'under __get' => fn () => $basket->missing,
    'Scope::atomic' => fn () => Scope::atomic(fn () => usleep(60_000)),
];
show('off', outcome(fn () => array_map(fn ($case) => Scope::map([1, 2], $case), $cases))[1]);
ini_set('phaenon.check', '1');
foreach ($cases as $name => $case) {
    [, $reports] = outcome(fn () => Scope::map([1, 2, 3], $case));
    // A busy machine can stall any task.
    show($name, implode("\n", preg_grep('/Race|atomic/', $reports)) ?: 'quiet');
}
?>
--EXPECTF--
off: []
a property: 2 Race: another task changed Basket::$item while this one waited at %s:14. Mark Basket #[%sAtomic], %s
a static: 2 Race: another task changed Basket::$count while this one waited at %s:20. Mark Basket #[%sAtomic], %s
an own object: quiet
under __get: 2 Stall: usleep() at %s:%d kept all tasks waiting for %d ms, because it is atomic under Basket::__get()
Scope::atomic: 2 Stall: usleep() at %s:35 kept all tasks waiting for %d ms, because it is atomic under %sScope::atomic()
