<?php

declare(strict_types=1);

namespace Phaenon\Laravel;

use Illuminate\Concurrency\ConcurrencyManager;
use Illuminate\Contracts\Container\Container;
use Illuminate\Database\Eloquent\Model;
use Illuminate\Log\Context\Repository;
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
        $this->replace('log', LogManager::class, fn (Container $app): object => new LogManager($app));
        $this->replace('redis', RedisManager::class, RedisManager::fromConfiguration(...));

        $this->callAfterResolving(Repository::class, function (Repository $context): void {
            Tasks::separate($context, ['data', 'hidden']);
        });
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
