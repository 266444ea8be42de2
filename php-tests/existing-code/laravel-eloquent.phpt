--TEST--
Eloquent's ids and static switches do not leak between tasks
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Illuminate', 'GuzzleHttp');
?>
--FILE--
<?php
use Illuminate\Database\Eloquent\Model;
use Illuminate\Support\Facades\DB;

require __DIR__ . '/../support/laravel.php';
laravel($site = Site::start());

class Shopper extends User
{
    protected $table = 'users';

    public function recent()
    {
        return $this->hasMany(Order::class, after(10, 'user_id'));
    }
}

class Tenant extends User
{
    protected $table = 'users';

    protected static function booted()
    {
        $id = after(5, 2);
        static::addGlobalScope('tenant', fn ($query) => $query->where('id', $id));
    }
}

$ownIds = function () use ($site) {
    $ids = fan(['x', 'y', 'z'], fn ($item) => Order::create(['item' => $item])->id);
    return [$ids === $site->column('SELECT id FROM orders WHERE id > 4 ORDER BY item'), $site->takeOrders()];
};
show('ids while connecting', $ownIds());
show('deadline', underDeadline(fn () => DB::select($site->sleepSql(5))));
show('ids while reconnecting', $ownIds());

$signUp = fn () => User::create(['name' => after(1, 'eve'), 'is_admin' => 1])->fresh()->is_admin;
show('forceCreate', race(fn () => User::forceCreate(['name' => 'root', 'is_admin' => 1])->is_admin, $signUp));
show('unguarded', race(fn () => Model::unguarded(fn () => after(10, Model::isUnguarded())), $signUp));
show('unguard by hand', race(function () {
    Model::unguard();
    $admin = new User(['is_admin' => after(10, 1)]);
    Model::reguard();
    return $admin->is_admin;
}, $signUp));

Order::creating(function (Order $order) {
    $order->item = after(3, strtoupper($order->item));
});
race(
    fn () => Order::withoutEvents(fn () => Order::create(['item' => after(10, 'quiet')])),
    fn () => Order::create(['item' => 'heard']),
);
show('withoutEvents', $site->takeOrders());

$order = new Order(['item' => 'once']);
show('one model saved twice', [race($order->save(...), $order->save(...)), $site->takeOrders()]);

$bob = User::find(2);
show('eager loading', race(
    fn () => Shopper::with('recent')->find(1)->recent->count(),
    fn () => after(6, $bob)->orders()->pluck('item')->all(),
));
show('booting', fan([1, 2], fn () => Tenant::pluck('name')->all()));
show('pretend', race(fn () => DB::pretend(fn () => after(10)), fn () => Order::where('id', '<', 5)->count()));
?>
--EXPECT--
ids while connecting: [true,["x","y","z"]]
deadline: timed out
ids while reconnecting: [true,["x","y","z"]]
forceCreate: [1,0]
unguarded: [true,0]
unguard by hand: [1,0]
withoutEvents: ["HEARD","quiet"]
one model saved twice: [[true,true],["ONCE"]]
eager loading: [2,["bag"]]
booting: [["bob"],["bob"]]
pretend: [[],4]
