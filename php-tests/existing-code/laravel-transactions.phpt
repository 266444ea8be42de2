--TEST--
Laravel's transactions belong to one task, however they begin
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Illuminate', 'GuzzleHttp');
?>
--FILE--
<?php
use Illuminate\Support\Facades\DB;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/laravel.php';
laravel($site = Site::start());

$buy = function (string $item) {
    Order::create(['item' => $item]);
    return after(15, $item) === 'bad' ? throw new DomainException() : DB::transactionLevel();
};
$byHand = function (string $item) use ($buy) {
    DB::beginTransaction();
    try {
        $level = $buy(after(2, $item));
    } catch (DomainException $error) {
        DB::rollBack();
        throw $error;
    }
    DB::commit();
    return $level;
};
$inClosure = fn (string $item) => DB::transaction(fn () => $buy($item));
$staggered = fn (Closure $task) => fan([['a', 0], ['bad', 8], ['c', 12]], fn ($job) => $task(after($job[1], $job[0])));

show('while connecting', [fan(['a', 'bad', 'c'], $inClosure), $site->takeOrders()]);
show('closures', [$staggered($inClosure), $site->takeOrders()]);
show('by hand', [$staggered($byHand), $site->takeOrders()]);
show('both', [race(fn () => $byHand('bad'), fn () => $inClosure('b'), fn () => $buy('c')), $site->takeOrders()]);

$family = fn () => DB::transaction(fn () => $staggered($byHand));
show('nested in children', [race($family, fn () => $inClosure('bad'), fn () => $byHand('d')), $site->takeOrders()]);

DB::beginTransaction();
$levels = [$staggered($byHand), $staggered($inClosure)];
DB::commit();
show('nested in one around the scope', [$levels, $site->takeOrders()]);

$spawning = fn (string $item) => DB::transaction(fn () => Scope::spawn(fn () => $buy($item))->await());
$siblings = fn () => race(fn () => $spawning('a'), fn () => $inClosure('b'), fn () => $byHand('bad'));
show('spawn and await', [Scope::run($siblings, timeout: 10), $site->takeOrders()]);

$committed = [];
$staggered(function (string $item) use ($buy, &$committed) {
    DB::transaction(function () use ($item, $buy, &$committed) {
        DB::afterCommit(function () use ($item, &$committed) {
            $committed[] = $item;
        });
        $buy($item);
    });
});
sort($committed);
show('after commit', [$committed, $site->takeOrders()]);

$late = fn () => underDeadline(fn () => DB::transaction(fn () => [$buy('late'), sleep(30)]));
show('deadline', [race($late, fn () => $inClosure('b')), $site->takeOrders(), DB::transactionLevel()]);
?>
--EXPECT--
while connecting: [[1,"DomainException",1],["a","c"]]
closures: [[1,"DomainException",1],["a","c"]]
by hand: [[1,"DomainException",1],["a","c"]]
both: [["DomainException",1,0],["b","c"]]
nested in children: [[[2,"DomainException",2],"DomainException",1],["a","c","d"]]
nested in one around the scope: [[[2,"DomainException",2],[2,"DomainException",2]],["a","a","c","c"]]
spawn and await: [[1,1,"DomainException"],["a","b"]]
after commit: [["a","c"],["a","c"]]
deadline: [["timed out",1],["b"],0]
