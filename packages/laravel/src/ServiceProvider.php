<?php

declare(strict_types=1);

namespace Phaenon\Laravel;

use Illuminate\Concurrency\ConcurrencyManager;
use Illuminate\Contracts\Container\Container;
use Illuminate\Database\Eloquent\Model;
use Illuminate\Queue\Console\WorkCommand as BaseCommand;
use Illuminate\Support\ServiceProvider as BaseProvider;
use Phaenon\Internal\Tasks;

/** A service that the application has replaced, or has already resolved, is left as it is, and takes turns. */
final class ServiceProvider extends BaseProvider
{
    public function register(): void
    {
        $this->replace('db.transactions', TransactionsManager::class, fn (): object => new TransactionsManager());
        $this->replace('db.factory', ConnectionFactory::class, fn (Container $app): object
            => new ConnectionFactory($app));
        $this->replace('redis', RedisManager::class, RedisManager::fromConfiguration(...));
        // Laravel 8 has the first name.
        foreach (['command.queue.work', BaseCommand::class] as $command) {
            // @mago-expect analysis:less-specific-argument(2) (services are asked for by name)
            $this->replace($command, WorkCommand::class, fn (Container $app): object
                => new WorkCommand($app->make('queue.worker'), $app->make('cache.store')));
        }

        $this->callAfterResolving(ConcurrencyManager::class, function (ConcurrencyManager $manager): void {
            $manager->extend('phaenon', fn (): ConcurrencyDriver => new ConcurrencyDriver());
        });
        // A lazy relation is stored only once it is whole, so two tasks at worst both load it.
        Tasks::waitInGetters(Model::class);
    }

    /**
     * @param class-string $class a subclass of the framework's own
     * @param \Closure(Container): object $make
     */
    private function replace(string $service, string $class, \Closure $make): void
    {
        if (!$this->app->resolved($service)) {
            $this->app->extend($service, function (object $given, Container $app) use ($class, $make): object {
                return $given::class === get_parent_class($class) ? $make($app) : $given;
            });
        }
    }
}
