--TEST--
Laravel's HTTP client overlaps, also from callbacks that hold no state
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Illuminate', 'GuzzleHttp');
?>
--FILE--
<?php
use Illuminate\Database\Connectors\ConnectionFactory;
use Illuminate\Support\Facades\Cache;
use Illuminate\Support\Facades\Http;
use Phaenon\Concurrent\Pool;

require __DIR__ . '/../support/laravel.php';
$app = laravel(Site::start());
$origin = Server::http();
$http = fn () => Http::withOptions(['proxy' => '']);
$get = fn ($url) => $http()->get($url)->body();

show('get', meeting($origin, $get));
show('redirect', meeting($origin, fn ($url) => $get(str_replace('/meet/', '/via/meet/', $url))));
show('pool', meeting($origin, function ($url) {
    return Http::pool(fn ($pool) => [$pool->withOptions(['proxy' => ''])->get($url)])[0]->body();
}));
show('between queries', meeting($origin, fn ($url) => User::count() . $get($url) . Order::count()));
show('chunk', meeting($origin, function ($url) use ($get) {
    User::chunk(3, function () use ($url, $get, &$text) {
        $text = $get($url);
    });
    return $text;
}));

config(['cache.stores.memory' => ['driver' => 'array']]);
show('remember', meeting($origin, fn ($url) => Cache::store('memory')->remember($url, 60, fn () => $get($url))));

$pool = new Pool(fn () => (new ConnectionFactory($app))->make(config('database.connections.main')), 3);
show('pooled connections', meeting($origin, fn ($url) => $pool->use(fn ($db) => $db->transaction(
    fn () => $db->table('users')->count() . $get($url),
))));
?>
--EXPECT--
get: ["a","b","c"]
redirect: ["a","b","c"]
pool: ["a","b","c"]
between queries: ["3a4","3b4","3c4"]
chunk: ["a","b","c"]
remember: ["a","b","c"]
pooled connections: ["3a","3b","3c"]
