--TEST--
Laravel's views, container, mail, cache and queue serve each task its own
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Illuminate', 'GuzzleHttp');
needs([], ['redis-server'], ['Predis/autoload.php']);
?>
--FILE--
<?php
use Illuminate\Contracts\Queue\ShouldQueue;
use Illuminate\Mail\Mailable;
use Illuminate\Support\Facades\Cache;
use Illuminate\Support\Facades\Mail;
use Illuminate\Support\Facades\Queue;

require __DIR__ . '/../support/laravel.php';
load('Predis');
$app = laravel(Site::start(), Server::redis()->withLatency(), $smtp = Server::smtp());

class Gateway
{
    public function __construct()
    {
        after(5);
    }
}

class Invoice
{
    public function __construct(public Gateway $gateway, public $owner)
    {
    }
}

class Export
{
    public function handle(ArrayObject $disk)
    {
        return after(10, $disk[0]) . app(ArrayObject::class)[0];
    }
}

class Backup extends Export
{
}

class Reminder implements ShouldQueue
{
}

class Greeting extends Mailable
{
    public function build()
    {
        return $this->html(after(3, 'in ') . app()->getLocale());
    }
}

show('sections', fan(User::orderBy('id')->get()->all(), profile(...)));
$cards = fn ($name) => preg_replace('/\s/', '', view('cards', ['name' => $name])->render());
show('components, loops and stacks', fan(['a', 'b'], $cards));

show('parameters', fan(['a', 'b'], fn ($owner) => $app->make(Invoice::class, ['owner' => $owner])->owner));
$built = new ArrayObject();
$app->singleton('rates', fn () => $built[] = after(5, count($built) + 1));
show('singleton', [fan([1, 2, 3], fn () => app('rates')), count($built)]);

// Whether call() applies contextual bindings depends on the version.
$app->bind(ArrayObject::class, fn () => new ArrayObject(['local']));
$app->when(Export::class)->needs(ArrayObject::class)->give(fn () => new ArrayObject(['public']));
$app->when(Backup::class)->needs(ArrayObject::class)->give(fn () => new ArrayObject(['private']));
$jobs = [new Export(), new Backup(), new Export()];
$handle = fn ($job) => $app->call([$job, 'handle']);
show('contextual bindings', fan($jobs, $handle) === array_map($handle, $jobs));

fan(['de', 'fr', 'nl'], fn ($locale) => Mail::to("$locale@example.test")->locale($locale)->send(new Greeting()));
show('mail', [$smtp->mail(), $app->getLocale()]);

show('cache', fan(['a', 'b', 'c'], fn ($key) => Cache::put($key, "of $key") ? Cache::get($key) : 'not stored'));
show('lock', fan(['a', 'b'], fn ($name) => Cache::lock('report', 10)->get(fn () => after(10, $name))));
$dispatch = function () {
    dispatch(new Reminder()); // pushed by a destructor
};
show('dispatch', [race(fn () => Cache::get('a'), $dispatch, $dispatch), Queue::size()]);
?>
--EXPECT--
sections: ["ann:0:2","bob:0:1","cy:0:1"]
components, loops and stacks: ["a[a1a2]a","b[b1b2]b"]
parameters: ["a","b"]
singleton: [[1,1,1],1]
contextual bindings: true
mail: [["de: in de","fr: in fr","nl: in nl"],"en"]
cache: ["of a","of b","of c"]
lock: ["a","b"]
dispatch: [["of a",null,null],2]
