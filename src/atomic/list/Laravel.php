<?php

declare(strict_types=1);

namespace Phaenon\Internal;

use Illuminate\Container\Container;
use Illuminate\Database\DatabaseManager;
use Illuminate\Foundation\Application;
use Illuminate\Log\Context\Repository;
use Illuminate\View\Factory;
use Illuminate\View\View;
use Phaenon\Concurrent\PerTask;
use Phaenon\Concurrent\Scope;

/** What `laravel.txt` needs before a scope's first task. */
final class Laravel
{
    /** Their factories give them context, which would be that of whichever task asked first. */
    private const SERVICES = ['translator', 'auth', Repository::class];

    private const PAGE = ['renderCount', 'sections', 'pushes', 'prepends', 'renderedOnce', 'fragments'];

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
        /** @var string $service */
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

        $databases = $app->resolved('db') ? $app->make('db') : null;
        if ($databases instanceof DatabaseManager && $databases::class === DatabaseManager::class) {
            LaravelDatabases::takeOver($databases);
        }

        return $app->resolved('view') ? self::joinView($app->make('view')) : null;
    }

    /** The tasks of a scope that a view opens are parts of its page. Any others may outlast it, and begin their own. */
    private static function joinView(object $views): ?\Closure
    {
        if (self::$isInView || !$views instanceof Factory || $views->doneRendering() || !self::viewHasOpenedScope()) {
            return null;
        }
        self::$isInView = true;
        Tasks::separate($views, self::PAGE);
        Tasks::share($views, self::PAGE);

        return function () use ($views): void {
            self::$isInView = false;
            Tasks::unshare($views);
        };
    }

    private static function viewHasOpenedScope(): bool
    {
        foreach (debug_backtrace(DEBUG_BACKTRACE_IGNORE_ARGS) as $frame) {
            $class = $frame['class'] ?? null;
            if ($class === View::class || $class === Scope::class && $frame['function'] !== 'spawn') {
                return $class === Scope::class;
            }
        }

        return false;
    }
}
