--TEST--
phaenon/laravel has a driver for Concurrency::run(), and keeps Context to each task
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Illuminate', 'GuzzleHttp');
stream_resolve_include_path('Illuminate/Concurrency') or die('skip needs Laravel 11 or later');
?>
--FILE--
<?php
use Illuminate\Support\Facades\{Concurrency, Context};

require __DIR__ . '/../support/packages.php';
require __DIR__ . '/../support/laravel.php';
$app = laravel(Site::start());
$app->register(Illuminate\Concurrency\ConcurrencyServiceProvider::class);
$app['config']['concurrency.default'] = 'phaenon';
$origin = Server::http();

Context::add('request', 7);
$task = fn ($name) => function () use ($origin, $name) {
    Context::add('task', $name);
    return [file_get_contents($origin->url("/meet/group/2/$name")), User::count(), Context::all()];
};
show('run', Concurrency::run(['x' => $task('a'), 'y' => $task('b')]));
show('afterwards', [Context::all(), Concurrency::run(fn () => 1)]);
show('timeout', thrown(fn () => Concurrency::driver('phaenon')->run(fn () => sleep(30), 1)));
?>
--EXPECT--
run: {"x":["a",3,{"request":7,"task":"a"}],"y":["b",3,{"request":7,"task":"b"}]}
afterwards: [{"request":7},[1]]
timeout: Amp\CancelledException
