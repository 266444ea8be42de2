--TEST--
With phaenon/laravel, queries, transactions and lazy relations overlap
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Illuminate', 'GuzzleHttp');
?>
--FILE--
<?php
use Illuminate\Support\Facades\DB;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/packages.php';
require __DIR__ . '/../support/laravel.php';
laravel($site = Site::start());
$origin = Server::http();
$order = fn ($item) => Order::create(['item' => $item])->id;

show('queries', $site->overlap(fn () => User::count()));
show('transactions', meeting($origin, fn ($url) => DB::transaction(fn () => file_get_contents($url))));
$users = User::orderBy('id')->get();
show('lazy relations', $site->overlap(fn ($index) => $users[$index]->orders->count()));
$builder = DB::table('orders');
$insert = fn ($item) => $builder->newQuery()->from('orders')->insertGetId(['item' => $item]);
$found = fan(range('a', 'l'), fn ($item) => Order::find($insert($item))->item);
show('insert ids', $found === range('a', 'l') && $site->takeOrders() === $found);

$events = [];
$job = function (string $name, bool $fails) use ($order, &$events) {
    DB::transaction(function () use ($name, $fails, $order, &$events) {
        // First, since a nested rollback makes Laravel 8 forget the callbacks of earlier nested transactions.
        fan([1, 2], fn () => DB::transaction(fn () => [$order('undone'), after(5), throw new Exception()]));
        Scope::map([1, 2], function ($child) use ($name, $order, &$events) {
            DB::transaction(fn () => $order("$name$child"));
            DB::afterCommit(function () use ($name, $child, &$events) {
                $events[] = "$name$child at level " . DB::transactionLevel();
            });
        });
        after(10);
        $fails && throw new DomainException();
    });
};
race(fn () => $job('a', false), fn () => $job('b', true), fn () => $order('outsider'));
sort($events);
show('children join', [$site->takeOrders(), $events]);

Scope::run(function () use ($order) {
    DB::transaction(fn () => Scope::spawn(function () use ($order) {
        after(30);
        thrown(fn () => DB::transaction(fn () => [$order('undone'), throw new Exception()]));
        $order('level ' . DB::transactionLevel());
    }));
    DB::beginTransaction();
    after(100);
    DB::rollBack();
});
show('a child that outlasts the transaction', $site->takeOrders());
race(
    fn () => DB::transaction(fn () => [$order('before'), after(30), $order('after')]),
    fn () => after(15) ?? DB::reconnect(),
);
show('a sibling reconnects', $site->takeOrders());
race(
    fn () => DB::transaction(fn () => [$order('undone'), after(30), $order('undone'), throw new Exception()]),
    fn () => after(15) ?? DB::purge() ?? $order('after the purge'),
);
show('a sibling purges', $site->takeOrders());
show('a deadline', [underDeadline(fn () => DB::transaction(fn () => DB::select($site->sleepSql(30)))), User::count()]);
?>
--EXPECT--
queries: [3,3,3]
transactions: ["a","b","c"]
lazy relations: [2,1,1]
insert ids: true
children join: [["a1","a2","outsider"],["a1 at level 0","a2 at level 0"]]
a child that outlasts the transaction: ["level 0"]
a sibling reconnects: ["after","before"]
a sibling purges: ["after the purge"]
a deadline: ["timed out",3]
