<?php

/** The `artisan` of the application that laravel-queue.php sets up, with its jobs. */

use Illuminate\Bus\Queueable;
use Illuminate\Contracts\Console\Kernel;
use Illuminate\Contracts\Debug\ExceptionHandler;
use Illuminate\Contracts\Queue\{Interruptible, ShouldQueue};
use Illuminate\Foundation\Application;
use Illuminate\Queue\InteractsWithQueue;
use Illuminate\Support\Facades\{Artisan, Auth, Context, DB, Facade, Http, Log};
use Phaenon\Concurrent\Scope;

error_reporting(E_ALL & ~E_DEPRECATED & ~E_USER_DEPRECATED);
require 'Illuminate/autoload.php';
require 'GuzzleHttp/autoload.php';
require __DIR__ . '/packages.php';

function note(string $text): void
{
    file_put_contents(base_path('notes'), "$text\n", FILE_APPEND);
}

final class Basket
{
    public array $items = [];
}

final class Baskets extends Facade
{
    protected static function getFacadeAccessor()
    {
        return Basket::class;
    }
}

interface Plain
{
}

// Laravel 8 tells no job of a signal.
class_alias(interface_exists(Interruptible::class) ? Interruptible::class : Plain::class, 'MayBeInterrupted');

final class Step implements ShouldQueue, MayBeInterrupted
{
    use InteractsWithQueue;
    use Queueable;

    public $tries;
    public $timeout;
    public $backoff;
    public $maxExceptions;
    public $failOnTimeout = false;
    public $url;

    public function __construct(public string $name, public string $does)
    {
    }

    public function displayName()
    {
        return $this->name;
    }

    public function handle()
    {
        note("start $this->name");
        $this->{$this->does}();
        note("end $this->name");
    }

    public function failed(Throwable $error)
    {
        note("failed $this->name: " . class_basename($error));
    }

    public function interrupted(int $signal): void
    {
        note("interrupted $this->name");
    }

    private function pass()
    {
        DB::table('users')->count();
    }

    private function call()
    {
        $this->pass();
        Http::withOptions(['proxy' => ''])->get($this->url)->throw();
    }

    private function throws()
    {
        usleep(1000);
        throw new DomainException($this->name);
    }

    private function throwsOnce()
    {
        $this->attempts() > 1 || $this->throws();
    }

    private function releases()
    {
        $this->attempts() > 1 || $this->release();
    }

    private function givesUp()
    {
        $this->fail(new LengthException());
    }

    private function dispatches()
    {
        usleep(50_000);
        dispatch(new self("child of $this->name", 'pass'));
    }

    private function grows()
    {
        $GLOBALS['ballast'] = str_repeat('x', 70 << 20);
    }

    /** Until the test opens the gate, or that of this job. */
    private function waits()
    {
        while (!file_exists(base_path('gate')) && !file_exists(base_path("gate-$this->name"))) {
            usleep(5000);
        }
    }

    private function waitsInTransaction()
    {
        DB::transaction(fn () => [DB::table('orders')->insert(['item' => $this->name]), $this->waits()]);
    }

    private function catchesAll()
    {
        while (true) {
            try {
                usleep(5000);
            } catch (Throwable) {
            }
        }
    }

    private function computes()
    {
        while (true) {
            try {
                md5('x');
            } catch (Throwable) {
            }
        }
    }

    private function outlastsHog()
    {
        while (!str_contains(file_get_contents(base_path('notes')), 'failed hog')) {
            usleep(5000);
        }
    }

    private function sleeps()
    {
        sleep(2) && note('woken early');
    }

    private function keepsState()
    {
        $found = [app()->getLocale(), Auth::id(), app()->bound('tenant'), Baskets::getFacadeRoot()->items];
        Scope::map([1], fn () => app('late')->items[] = $this->name);
        app(Basket::class)->items[] = $this->name;
        app()->instance('tenant', $this->name);
        app()->setLocale($this->name);
        Auth::loginUsingId(['ann' => 1, 'bob' => 2, 'cy' => 3][$this->name]);
        Log::withContext([$this->name => 1]);
        view()->share('who', $this->name);
        class_exists(Context::class) && Context::addHidden('who', $this->name);
        $rates = app('rates');
        note("ready $this->name");
        $this->waits();
        $kept = [Baskets::getFacadeRoot()->items[0], ...app(Basket::class)->items, ...app('late')->items];
        $kept = [...$kept, app('tenant'), app('translator')->getLocale(), Auth::user()->name, view()->shared('who')];
        $kept[] = class_exists(Context::class) ? Context::getHidden('who') : $this->name;
        note('state ' . json_encode([$this->name, $found, array_unique($kept), $rates === app('rates')]));
        Log::info($this->name);
    }
}

$app = new Application(getenv('APPLICATION'));
// Debian has moved the framework's own files.
method_exists($app, 'dontMergeFrameworkConfiguration') && $app->dontMergeFrameworkConfiguration();
$app->singleton(Kernel::class, Illuminate\Foundation\Console\Kernel::class);
$app->scoped(Basket::class);
$app->scoped('late', fn () => new Basket());
$app->singleton('rates', fn () => (object) [usleep(5000), note('built rates')]);
$app->booted(function (Application $app) {
    getenv('NO_EVENTS') || $app['events']->listen('Illuminate\Queue\Events\*', function (string $name, array $payload) {
        [$name, $job] = [class_basename($name), $payload[0]->job ?? null];
        $job instanceof Illuminate\Contracts\Queue\Job && note("$name {$job->resolveName()} #{$job->attempts()}");
        $name === 'WorkerStopping' && note("$name {$payload[0]->status}");
    });
    $app['queue']->looping(function () {
        static $loops = 0;
        $loops++ || note('looping');
    });
    Artisan::command('push {jobs}', function (string $jobs) {
        foreach (json_decode($jobs, true) as $name => $properties) {
            $job = new Step($name, 'pass');
            foreach (is_array($properties) ? $properties : ['does' => $properties] as $property => $value) {
                $job->$property = $value;
            }
            app('queue')->push($job);
        }
    });
});
// Symfony's own rendering needs ext-intl.
$app->instance(ExceptionHandler::class, new class ($app) extends Illuminate\Foundation\Exceptions\Handler {
    public function renderForConsole($output, Throwable $e)
    {
        echo $e;
    }
});
exit($app->make(Kernel::class)->handle(
    new Symfony\Component\Console\Input\ArgvInput(),
    new Symfony\Component\Console\Output\ConsoleOutput(),
));
