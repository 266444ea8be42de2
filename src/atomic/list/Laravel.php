<?php

declare(strict_types=1);

namespace Phaenon\Internal;

use Illuminate\Container\Container;
use Illuminate\Foundation\Application;
use Illuminate\Log\Context\Repository;
use Illuminate\View\Factory;
use Phaenon\Concurrent\PerTask;

/** What `laravel.txt` needs before a scope's first task. */
final class Laravel
{
    /** Their factories give them context, which would be that of whichever task asked first. */
    private const SERVICES = ['translator', 'auth', Repository::class];

    /** What a view leaves for its layout. */
    private const OUTPUT = ['sections', 'pushes', 'prepends', 'renderedOnce', 'fragments'];

    #[PerTask]
    private static bool $isInView = false;

    /** Returns what is to be called once the scope has ended. */
    public static function prepare(): ?\Closure
    {
        $app = Container::getInstance();
        if (!$app instanceof Application || !$app->isBooted()) {
            return null;
        }
        // A provider is loaded only once, and may add to the configuration. The framework's own do not.
        foreach ($app->getDeferredServices() as $service => $provider) {
            str_starts_with($provider, 'Illuminate\\') || $app->loadDeferredProvider($service);
        }
        foreach (self::SERVICES as $service) {
            try {
                $app->bound($service) && !$app->resolved($service) && $app->make($service);
            } catch (\Exception) {
                // It fails again for whoever really needs it.
            }
        }

        return $app->resolved('view') ? self::joinView($app->make('view')) : null;
    }

    /** Tasks that are spawned inside a view are parts of its page. */
    private static function joinView(object $views): ?\Closure
    {
        if (self::$isInView || !$views instanceof Factory || $views->doneRendering()) {
            return null;
        }
        self::$isInView = true;
        Tasks::separate($views, self::OUTPUT);
        Tasks::share($views, self::OUTPUT);

        return function () use ($views): void {
            self::$isInView = false;
            Tasks::unshare($views);
        };
    }
}
