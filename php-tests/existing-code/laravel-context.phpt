--TEST--
Laravel's user, locale, tenant and log context are each task's own, also where a task builds the service
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Illuminate', 'GuzzleHttp');
?>
--FILE--
<?php
use Illuminate\Support\Facades\{App, Auth, DB, Gate, Log, URL};
use Illuminate\Support\ServiceProvider;

require __DIR__ . '/../support/laravel.php';
$app = laravel($site = Site::start());

/** A task for each value, one that sets none, and then the code around them. */
function own(array $values, Closure $set, Closure $get): array
{
    return [...fan([...$values, null], fn ($value) => [$value && $set($value), after(5), $get()][2]), $get()];
}

class Package extends ServiceProvider
{
    public function register()
    {
        config(['package.key' => 'merged']);
        $this->app->instance('package', 'loaded');
    }
}

$app->addDeferredServices(['package' => Package::class]);
$locales = fn () => implode(' ', [App::getLocale(), app('translator')->getLocale(), app('translator')->getFallback()]);
show('locale', own(['de', 'fr'], App::setLocale(...), $locales));
show("a deferred provider's settings", own([1], fn () => app('package'), fn () => config('package.key')));
show('dates', own(['de', 'fr'], App::setLocale(...), fn () => now()->setDate(2020, 3, 1)->monthName));

show('user', own([1, 2], Auth::onceUsingId(...), fn () => Auth::user()?->name));
show('guard', own(['admin'], Auth::shouldUse(...), Auth::getDefaultDriver(...)));
Auth::onceUsingId(3);
Gate::define('edit', fn ($user) => $user->name === 'ann');
show('gate', own([1, 2], Auth::onceUsingId(...), fn () => Gate::allows('edit')));
show("the spawner's user", own([1], Auth::onceUsingId(...), fn () => Auth::id()));
Auth::forgetGuards();
race(fn () => Auth::loginUsingId(2));
show('a login stays in the session', Auth::id());

tenants($site, 'north', 'south');
$origin = Server::http();
fan(['north', 'south'], function ($tenant) use ($origin) {
    DB::setDefaultConnection($tenant);
    Order::create(['item' => file_get_contents($origin->url("/meet/tenants/2/of-$tenant"))]);
});
show('tenant', [Order::on('north')->pluck('item'), Order::on('south')->pluck('item'), DB::getDefaultConnection()]);
show('address', own(['http://north.test'], URL::forceRootUrl(...), fn () => url('/')));

fan(['a', 'b'], function ($name) {
    Log::withContext(['job' => $name]);
    race(fn () => Log::info(after(5, $name)));
});
Log::withContext(['page' => 1]);
fan(['c'], fn ($name) => Log::withContext(['job' => $name])->info($name));
Log::info('outside');
$lines = preg_replace('/.*INFO: |"/', '', array_map('trim', file("$site->directory/laravel.log")));
sort($lines);
show('log', $lines);

$asTenant = function ($name) {
    config(['database.connections.tenant' => config("database.connections.$name")]);
    DB::purge('tenant');
    Order::on('tenant')->create(['item' => "first of $name"]);
    Order::on('tenant')->create(['item' => after(5, "second of $name")]);
};
array_map(fn ($name) => Order::on($name)->delete(), ['north', 'south']);
fan(['north', 'south'], $asTenant);
show('one name for each tenant', array_map(fn ($name) => Order::on($name)->pluck('item'), ['north', 'south']));
DB::purge('north');
$connections = fan([1, 2], fn () => DB::connection('north'));
show('one connection for the same settings', $connections === [DB::connection('north'), DB::connection('north')]);

$switch = fn ($name) => config(['database.connections.tenant' => config("database.connections.$name")]);
$read = fn () => Order::on('tenant')->value('item');
$switch('north');
DB::purge('tenant');
$read();
foreach (['reconnect', 'disconnect', 'purge'] as $method) {
    $seen = fan(['south', 'north'], fn ($name) => [$switch($name), DB::$method('tenant'), after(5), $read()][3]);
    show($method, [...$seen, $read()]);
}
$pdo = DB::connection('tenant')->getPdo();
fan(['south'], fn ($name) => [DB::purge('tenant'), $switch($name), $read()]);
show('a task leaves the session of its spawner', $pdo === DB::connection('tenant')->getRawPdo());
?>
--EXPECT--
locale: ["de de en","fr fr en","en en en","en en en"]
a deferred provider's settings: ["merged","merged","merged"]
dates: ["M\u00e4rz","mars","March","March"]
user: ["ann","bob",null,null]
guard: ["admin","web","web"]
gate: [true,false,false,false]
the spawner's user: [1,3,3]
a login stays in the session: 2
tenant: [["of-north"],["of-south"],"main"]
address: ["http://north.test","http://localhost","http://localhost"]
log: ["a {job:a}","b {job:b}","c {page:1,job:c}","outside {page:1}"]
one name for each tenant: [["first of north","second of north"],["first of south","second of south"]]
one connection for the same settings: true
reconnect: ["first of south","first of north","first of north"]
disconnect: ["first of south","first of north","first of north"]
purge: ["first of south","first of north","first of north"]
a task leaves the session of its spawner: true
