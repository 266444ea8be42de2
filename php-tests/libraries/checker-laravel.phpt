--TEST--
Without the built-in list, the checker finds Laravel's races
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Illuminate', 'GuzzleHttp');
?>
--INI--
phaenon.check=1
phaenon.atomic_libraries=0
--FILE--
<?php
use Illuminate\Support\Facades\DB;

require __DIR__ . '/../support/laravel.php';
$app = laravel(Site::start());
$users = User::all()->all();

class Gateway
{
    public function __construct()
    {
        after(5);
    }
}

show('container', flags('Container', 'with', fn () => fan([1, 2], fn () => $app->make(Gateway::class))));
show('views', flags('CompilerEngine', 'lastCompiled', fn () => fan($users, profile(...))));
show('mass assignment', flags('Model', 'unguarded', fn () => race(
    fn () => User::create(['name' => 'eve']),
    fn () => Order::forceCreate(['item' => 'x']),
)));
show('transactions', flags('Connection', 'transactions', fn () => fan([0, 10], function ($delay) {
    after($delay);
    DB::transaction(fn () => after(30));
})));
?>
--EXPECT--
container: flagged
views: flagged
mass assignment: flagged
transactions: flagged
