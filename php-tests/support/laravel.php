<?php

/** A Laravel application over a Site. */

use Illuminate\Auth\Authenticatable;
use Illuminate\Config\Repository;
use Illuminate\Contracts\Queue\ShouldQueue;
use Illuminate\Database\Eloquent\Model;
use Illuminate\Foundation\Application;
use Illuminate\Support\Facades\Facade;

require_once __DIR__ . '/libraries.php';
load('Illuminate', 'GuzzleHttp');

class User extends Model implements Illuminate\Contracts\Auth\Authenticatable
{
    use Authenticatable;

    public $timestamps = false;
    protected $fillable = ['name'];

    public function orders()
    {
        return $this->hasMany(Order::class)->orderBy('id');
    }
}

class Order extends Model
{
    public $timestamps = false;
    protected $fillable = ['user_id', 'item'];
}

/** Runs one of the closures, since those cannot be queued as they are. */
class Errand implements ShouldQueue
{
    public static array $work = [];
    public static array $results = [];

    public function __construct(private int $number)
    {
    }

    public static function run(Closure $work): mixed
    {
        $number = array_push(self::$work, $work) - 1;
        app('queue')->connection('sync')->push(new self($number));
        return self::$results[$number];
    }

    public function handle()
    {
        self::$results[$this->number] = self::$work[$this->number]();
    }
}

function laravel(Site $site, ?Server $redis = null, ?Server $smtp = null): Application
{
    $views = [
        'layout' => "@yield('name'):@yield('credit'):@yield('orders')",
        'profile' => <<<'BLADE'
            @extends('layout')
            @section('name', $user->name)
            @section('credit'){{ after(2, $user->fresh()->credit) }}@endsection
            @section('orders'){{ $user->orders()->count() }}@endsection
            BLADE,
        'summary' => <<<'BLADE'
            @extends('layout')
            @section('name', $user->name)
            @section('credit'){{ after(2, $user->credit) }}@endsection
            @section('orders'){{ after(1, $user->orders_count) }}@endsection
            BLADE,
        'calls' => "@section('who', \$name){{ \$call() }}@yield('who')",
        'card' => '{{ $title }}[{{ $slot }}]',
        'cards' => <<<'BLADE'
            @push('end'){{ $name }}@endpush
            @component('card', ['title' => $name])
            @foreach ([1, 2] as $_){{ after(2, $name) }}{{ $loop->iteration }}@endforeach
            @endcomponent
            @stack('end')
            BLADE,
    ];
    foreach ($views as $name => $source) {
        file_put_contents("$site->directory/$name.blade.php", $source);
    }

    $app = new Application($site->directory);
    $app['env'] = 'production';
    $app->instance('config', new Repository([
        'app' => ['locale' => 'en', 'fallback_locale' => 'en'],
        'auth' => [
            'defaults' => ['guard' => 'web'],
            'guards' => array_fill_keys(['web', 'admin'], ['driver' => 'session', 'provider' => 'users']),
            'providers' => ['users' => ['driver' => 'eloquent', 'model' => User::class]],
        ],
        'session' => [
            'driver' => 'array', 'lifetime' => 1, 'cookie' => 'session', 'path' => '/', 'domain' => null,
            'secure' => false,
        ],
        'logging' => ['default' => 'file', 'channels' => [
            'file' => ['driver' => 'single', 'path' => "$site->directory/laravel.log"],
        ]],
        'database' => [
            'default' => 'main',
            'connections' => ['main' => [
                'driver' => $site->driver, 'host' => $site->host, 'port' => $site->port, 'database' => $site->name,
                'username' => 'test', 'password' => '',
            ]],
            'redis' => [
                'client' => extension_loaded('redis') ? 'phpredis' : 'predis',
                'default' => ['host' => $redis?->host, 'port' => $redis?->port, 'database' => 2],
            ],
        ],
        'cache' => ['default' => 'redis', 'stores' => ['redis' => ['driver' => 'redis']]],
        'queue' => ['default' => 'redis', 'connections' => [
            'redis' => ['driver' => 'redis', 'queue' => 'jobs'],
            'sync' => ['driver' => 'sync'],
        ]],
        'mail' => [
            'default' => 'smtp',
            'mailers' => ['smtp' => ['transport' => 'smtp', 'host' => $smtp?->host, 'port' => $smtp?->port]],
            'from' => ['address' => 'shop@example.test', 'name' => 'Shop'],
        ],
        'view' => ['paths' => [$site->directory], 'compiled' => $site->directory],
    ]));
    Facade::setFacadeApplication($app);
    $app->instance('request', Illuminate\Http\Request::create('/'));
    $parts = ['Filesystem', 'Database', 'Redis', 'Cache', 'View', 'Bus', 'Queue', 'Translation', 'Mail', 'Auth'];
    foreach ([...$parts, 'Cookie', 'Session'] as $part) {
        $app->register("Illuminate\\$part\\{$part}ServiceProvider");
    }
    $app->register(Illuminate\Hashing\HashServiceProvider::class);
    $app->register(Illuminate\Notifications\NotificationServiceProvider::class);
    $app->register(Carbon\Laravel\ServiceProvider::class);
    getenv('PACKAGES') && $app->register(Phaenon\Laravel\ServiceProvider::class);
    $app->boot();
    return $app;
}

function profile(User $user): string
{
    return trim(view('profile', ['user' => $user])->render());
}

/** Makes a database for each, with a table of orders, and a connection of the same name. */
function tenants(Site $site, string ...$names): void
{
    foreach ($names as $name) {
        $site->connect()->exec("CREATE DATABASE $name");
        config(["database.connections.$name" => ['database' => $name] + config('database.connections.main')]);
        $id = 'id ' . ($site->driver === 'mysql' ? 'INT AUTO_INCREMENT' : 'SERIAL') . ' PRIMARY KEY';
        app('db')->connection($name)->statement("CREATE TABLE orders ($id, user_id INT, item VARCHAR(50))");
        app('db')->purge($name);
    }
}

/** Under the JIT before PHP 8.4, the extension cannot see a lock's key, and all locks take turns. */
function seesKeys(): bool
{
    return PHP_VERSION_ID >= 80400 || !ini_get('opcache.jit_buffer_size');
}
