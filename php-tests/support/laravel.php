<?php

/** A Laravel application over a Site. */

use Illuminate\Config\Repository;
use Illuminate\Database\Eloquent\Model;
use Illuminate\Foundation\Application;
use Illuminate\Support\Facades\Facade;

require_once __DIR__ . '/libraries.php';
load('Illuminate', 'GuzzleHttp');

class User extends Model
{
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
        'queue' => ['default' => 'redis', 'connections' => ['redis' => ['driver' => 'redis', 'queue' => 'jobs']]],
        'mail' => [
            'default' => 'smtp',
            'mailers' => ['smtp' => ['transport' => 'smtp', 'host' => $smtp?->host, 'port' => $smtp?->port]],
            'from' => ['address' => 'shop@example.test', 'name' => 'Shop'],
        ],
        'view' => ['paths' => [$site->directory], 'compiled' => $site->directory],
    ]));
    Facade::setFacadeApplication($app);
    foreach (['Filesystem', 'Database', 'Redis', 'Cache', 'View', 'Bus', 'Queue', 'Translation', 'Mail'] as $part) {
        $app->register("Illuminate\\$part\\{$part}ServiceProvider");
    }
    getenv('PACKAGES') && $app->register(Phaenon\Laravel\ServiceProvider::class);
    $app->boot();
    return $app;
}

function profile(User $user): string
{
    return trim(view('profile', ['user' => $user])->render());
}
