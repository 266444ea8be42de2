<?php

// A Laravel route with six queries of 50 ms and three HTTP calls of 100 ms. With phaenon/laravel installed,
// it takes about as long as one call. Require it from routes/web.php, and set DASHBOARD_API to a slow URL.

declare(strict_types=1);

use Illuminate\Support\Facades\DB;
use Illuminate\Support\Facades\Http;
use Illuminate\Support\Facades\Route;
use Phaenon\Concurrent\Scope;

Route::get('/dashboard', function (): array {
    $pause = DB::getDriverName() === 'pgsql' ? 'pg_sleep(0.05)' : 'SLEEP(0.05)';
    $query = fn (string $name): Closure => fn (): string => DB::selectOne("SELECT ? AS name, $pause", [$name])->name;
    $call = fn (string $name): Closure => fn (): string => Http::get(getenv('DASHBOARD_API') . "/$name")->body();
    $panels = [
        ...array_map($call, ['rates', 'weather', 'news']),
        ...array_map($query, ['users', 'orders', 'refunds', 'revenue', 'stock', 'tickets']),
    ];

    return Scope::run(fn (): array => Scope::map($panels, fn (Closure $load): string => $load()), timeout: 5);
});
