--TEST--
The callback of a Laravel lock holds up only those who want the same key, in each store
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Illuminate', 'GuzzleHttp');
needs([], ['redis-server'], ['Predis/autoload.php']);
?>
--FILE--
<?php
use Illuminate\Support\Facades\{Cache, DB};

require __DIR__ . '/../support/laravel.php';
require __DIR__ . '/../support/table.php';
load('Predis');
laravel($site = Site::start(), Server::redis()->withLatency());
$key = DB::getQueryGrammar()->wrap('key');
DB::statement("CREATE TABLE cache_locks ($key VARCHAR(50) PRIMARY KEY, owner VARCHAR(50), expiration INT)");

$stores = ['redis' => [], 'array' => [], 'file' => ['path' => $site->directory], 'database' => ['table' => 'cache']];
foreach ($stores as $driver => $settings) {
    config(["cache.stores.$driver" => ['driver' => $driver] + $settings, 'cache.default' => $driver]);
    $locked = fn ($key, $callback) => Cache::lock($key, 60)->get($callback);
    show($driver, [
        'different' => overlapping(fn ($wait, $name) => $locked($name, $wait)) === seesKeys(),
        'same' => fan(['a', 'b', 'c'], fn ($name) => $locked('key', fn () => after(5, $name))),
        'failed' => fan(['a', 'b'], fn ($name) => $locked('key', fn () => throw after(5, new Exception($name)))),
        'nested' => fan([1], fn () => $locked('key', fn () => fan([1], fn () => $locked('key', fn () => 'twice')))),
    ]);
}
$crossed = fan(['ab', 'ba'], fn ($keys) => $locked($keys[0], fn () => after(20) ?? $locked($keys[1], fn () => true)));
show('in opposite order, one gets both', in_array(true, $crossed, true));
?>
--EXPECT--
redis: {"different":true,"same":["a","b","c"],"failed":["Exception: a","Exception: b"],"nested":[[false]]}
array: {"different":true,"same":["a","b","c"],"failed":["Exception: a","Exception: b"],"nested":[[false]]}
file: {"different":true,"same":["a","b","c"],"failed":["Exception: a","Exception: b"],"nested":[[false]]}
database: {"different":true,"same":["a","b","c"],"failed":["Exception: a","Exception: b"],"nested":[[false]]}
in opposite order, one gets both: true
