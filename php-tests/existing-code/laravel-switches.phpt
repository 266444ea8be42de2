--TEST--
The switches that newer Laravel flips around a callback stay with their task
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Illuminate', 'GuzzleHttp');
needs(libraries: ['Illuminate/Log/Context/Repository.php']);
?>
--FILE--
<?php
use Illuminate\Support\Facades\Context;
use Illuminate\Support\Facades\DB;
use Illuminate\Support\Facades\Event;
use Illuminate\Support\Facades\Log;
use Illuminate\Support\Number;

require __DIR__ . '/../support/laravel.php';
require __DIR__ . '/../support/table.php';
laravel($site = Site::start());

function token(): int
{
    static $issued = 0;
    return after(5, ++$issued);
}

show('once', fan([1, 2, 3], fn () => once(token(...))));
show('context', fan(['a', 'b'], fn ($id) => Context::scope(fn () => Context::get(after(5, 'id')), ['id' => $id])));
show('currency', fan(['EUR', 'JPY'], fn ($code) => Number::withCurrency($code, function () {
    return after(5) ?? Number::defaultCurrency();
})));

Event::listen('shipped', fn () => 'heard');
show('deferred events', race(fn () => Event::defer(fn () => after(5)), fn () => Event::dispatch('shipped')));
Event::listen('packed', function (string $name) use (&$steps) {
    $steps[$name[0]][] = $name;
});
show('deferring overlaps', overlapping(function ($wait, $name) use (&$steps) {
    Event::defer(function () use ($wait, $name, &$steps) {
        $wait();
        fan([1, 2], fn ($child) => Event::defer(fn () => after(2)) ?? Event::dispatch('packed', "$name$child"));
        $steps[$name][] = 'end';
    });
}));
show("its tasks' events", [$steps['a'], $steps['b']]);

config(['database.connections.other' => config('database.connections.main')]);
$name = fn () => DB::connection()->getName();
show('default connection', race(fn () => DB::usingConnection('other', fn () => after(5) ?? $name()), $name));

Log::shareContext(['page' => 1]);
race(fn () => Log::shareContext(['task' => 1])->info('first'), fn () => Log::info(after(5, 'second')));
Log::info('outside');
show('shared log context', preg_replace('/.*INFO: |"|\s+$/', '', file("$site->directory/laravel.log")));
?>
--EXPECT--
once: [1,1,1]
context: ["a","b"]
currency: ["EUR","JPY"]
deferred events: [null,["heard"]]
deferring overlaps: true
its tasks' events: [["end","a1","a2"],["end","b1","b2"]]
default connection: ["other","main"]
shared log context: ["first {page:1,task:1}","second {page:1}","outside {page:1}"]
