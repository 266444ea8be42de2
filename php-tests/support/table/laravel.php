<?php

use Illuminate\Database\Eloquent\Model;
use Illuminate\Notifications\{AnonymousNotifiable, Notification};
use Illuminate\Support\Facades\{App, Auth, Cache, DB, Http, Log};

require_once __DIR__ . '/../table.php';

/** Gives the case a new application. */
$case = fn (Closure $body, bool $package = false) => function () use ($body, $package): bool {
    require_once __DIR__ . '/../packages.php';
    require_once __DIR__ . '/../laravel.php';
    load('Predis');
    putenv('PACKAGES=' . (int) $package);
    $servers = $GLOBALS['laravelServers'] ??= [Site::start(), Server::redis()];
    Illuminate\Support\Facades\Facade::clearResolvedInstances();
    laravel(...$servers);
    return $body(...$servers);
};
$own = fn (Closure $set, Closure $get) => $case(function () use ($set, $get) {
    $before = $get();
    $overlaps = overlapping(fn ($wait, $name) => [$set($name), $wait(), $get()], $results);
    return $overlaps && $get() === $before && $results['a'][2] !== $results['b'][2];
});

return [
    'library' => 'Laravel 8 and 13',
    'Overlaps' => [
        '`Http`' => $case(fn () => meeting(Server::http(), function ($url) {
            return Http::withOptions(['proxy' => ''])->get($url)->body();
        }) === ['a', 'b', 'c']),
        'jobs' => $case(fn () => overlapping(fn ($wait) => Errand::run($wait))),
        'notifications' => $case(function () {
            app(Illuminate\Notifications\ChannelManager::class)->extend('call', fn () => new class {
                public function send($notifiable, $notification)
                {
                    $notifiable->routes['call']();
                    $notifiable->routes['locale'] = App::getLocale();
                }
            });
            $overlaps = overlapping(function ($wait, $name) {
                $notifiable = (new AnonymousNotifiable())->route('call', $wait);
                app(Illuminate\Notifications\ChannelManager::class)
                    ->sendNow($notifiable, (new Notification())->locale($name === 'a' ? 'de' : 'fr'), ['call']);
                return $notifiable->routes['locale'];
            }, $locales);
            return $overlaps && $locales === ['a' => 'de', 'b' => 'fr'];
        }),
        'views' => $case(function () {
            $render = fn ($wait, $name) => trim(view('calls', ['name' => $name, 'call' => $wait])->render());
            return overlapping($render, $pages) && $pages === ['a' => 'a', 'b' => 'b'];
        }),
        'locks on different keys (with the JIT, from PHP 8.4)' => $case(
            fn () => overlapping(fn ($wait, $key) => Cache::lock($key, 60)->get($wait)) === seesKeys(),
        ),
        'callbacks such as those of `chunk` and `remember`' => $case(
            fn () => overlapping(fn ($wait) => User::chunk(3, $wait))
                && overlapping(fn ($wait, $key) => Cache::remember("value of $key", 60, $wait)),
        ),
        'with the [package](pooling.md#laravel), queries, transactions and lazy relations' => $case(
            fn (Site $site) => $site->overlap(fn () => User::count()) === [3, 3, 3]
                && overlapping(fn ($wait) => DB::transaction($wait))
                && ($users = User::orderBy('id')->get())
                && $site->overlap(fn ($index) => $users[$index]->orders->count()) === [2, 1, 1],
            package: true,
        ),
    ],
    "Each task's own" => [
        'The user and the default guard' => fn () => $own(
            fn ($name) => Auth::onceUsingId($name === 'a' ? 1 : 2),
            fn () => Auth::id(),
        )() && $own(fn ($name) => Auth::shouldUse($name), fn () => Auth::getDefaultDriver())(),
        'the locale' => $own(
            fn ($name) => App::setLocale($name === 'a' ? 'de' : 'fr'),
            fn () => app('translator')->getLocale(),
        ),
        'the default connection and all other configuration' => $own(
            fn ($name) => DB::setDefaultConnection($name),
            fn () => config('database.default'),
        ),
        'the log context' => $own(
            fn ($name) => Log::withContext(['task' => $name]),
            fn () => (fn () => $this->context)->call(Log::driver()),
        ),
        '`unguarded`, `withoutEvents` and their kin' => $case(function () {
            $hears = fn () => Model::getEventDispatcher() === app('events');
            $look = fn ($wait) => fn () => [$wait(), Model::isUnguarded(), $hears()];
            return overlapping(fn ($wait, $name) => $name === 'a'
                ? Model::unguarded($look($wait))
                : Model::withoutEvents($look($wait)), $seen)
                && $seen === ['a' => [null, true, true], 'b' => [null, false, false]];
        }),
    ],
    'Takes turns' => [
        'A shared database connection and its transactions' => $case(
            fn () => !overlapping(fn ($wait) => DB::transaction($wait)),
        ),
        'building a service' => $case(fn () => !overlapping(function ($wait, $name) {
            app()->singleton($name, $wait);
            app($name);
        })),
        'locks on one key' => $case(function () {
            $locked = fn ($wait, $name) => Cache::lock('one', 60)->get(fn () => $wait() ?? $name);
            return !overlapping($locked, $results) && $results === ['a' => 'a', 'b' => 'b'];
        }),
        'rendering Markdown mail' => $case(fn () => !overlapping(
            fn ($wait, $name) => app(Illuminate\Mail\Markdown::class)->renderText('calls', [
                'name' => $name,
                'call' => $wait,
            ]),
        )),
        'sub-requests' => $case(function () {
            app('router')->get('/', fn () => (string) request()->attributes->get('wait')());
            return !overlapping(function ($wait) {
                app()->instance('request', $request = new Illuminate\Http\Request(attributes: ['wait' => $wait]));
                app('router')->dispatch($request);
            });
        }),
    ],
];
