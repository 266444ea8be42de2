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
use Phaenon\Concurrent\Channel;
use Phaenon\Concurrent\Scope;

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
// The second must begin inside the first: if they begin together, the level is back at 0 when it compares.
$begun = new Channel(0);
show('transactions', flags('Connection', 'transactions', fn () => race(
    fn () => DB::transaction(function () use ($begun) {
        $begun->send(true);
        Scope::sleep(0);
        echo "the first goes on to commit\n";
    }),
    function () use ($begun) {
        $begun->receive();
        DB::transaction(fn () => null);
    },
)));
?>
--EXPECT--
container: flagged
views: flagged
mass assignment: flagged
the first goes on to commit
transactions: flagged
