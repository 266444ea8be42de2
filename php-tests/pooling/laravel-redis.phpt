--TEST--
With phaenon/laravel, each task has a Redis connection, unless the spawner's has been changed
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Illuminate', 'GuzzleHttp');
needs(['redis'], ['redis-server']);
?>
--FILE--
<?php
use Illuminate\Support\Facades\Redis;

require __DIR__ . '/../support/packages.php';
require __DIR__ . '/../support/laravel.php';
laravel(Site::start(), Server::redis());

show('overlap', race(fn () => Redis::blpop('list', 20)[1], fn () => after(20) ?? Redis::rpush('list', 'pushed')));
Redis::select(5);
Redis::set('key', 'in 5');
show('after select()', fan([1, 2], fn () => Redis::get('key')));
?>
--EXPECT--
overlap: ["pushed",1]
after select(): ["in 5","in 5"]
