<?php

declare(strict_types=1);

namespace Phaenon\Laravel;

use Illuminate\Container\Container;
use Illuminate\Session\Store;
use Illuminate\Support\Facades\Facade;
use Phaenon\Concurrent\PerTask;
use Phaenon\Internal\Tasks;

/**
 * @internal What is each job's own in a worker, though the tasks of a web request share it.
 *
 * The container keeps singletons, scoped instances and those given to `instance()` in one array. Each job has its own,
 * and the singletons that one job builds are passed on to the others.
 */
final class JobState
{
    /** @var array<string, mixed> */
    private array $singletons = [];

    /** @var \ArrayObject<string, true> The names that the job has had instances for. Its tasks share this. */
    #[PerTask]
    private \ArrayObject $known;

    public function __construct(private readonly Container $app)
    {
        $this->known = new \ArrayObject();
        // A guard with no user would find that of another job in the session.
        $names = [ini_get('phaenon.per_task'), Facade::class . '::$resolvedInstance', Store::class . '::$attributes'];
        ini_set('phaenon.per_task', implode(' ', $names));
        Tasks::separate($app, ['instances']);
        $app->bound('view') && Tasks::separate($app->make('view'), ['shared']);
        // Or else each job would open the log anew.
        $app->make('log')->driver();

        // @mago-expect analysis:non-existent-property (`$this` is the container)
        $isResolving = (fn (): bool => $this->with !== [])->bindTo($app, Container::class);
        $app->beforeResolving(fn () => $this->exchange($isResolving()));
        $app->resolving(fn () => $this->exchange(true));
    }

    public static function of(Container $app): self
    {
        $app->singletonIf(self::class, fn (): self => new self($app));

        return $app->make(self::class);
    }

    /** Makes the running task a job. */
    public function begin(): void
    {
        $this->known = clone $this->known;
        Tasks::share($this->app, ['instances']);
    }

    /** @param bool $areBuilt whether the job's new instances are of the container's making */
    private function exchange(bool $areBuilt): void
    {
        $singletons = &$this->singletons;
        $known = $this->known;
        \Closure::bind(function () use (&$singletons, $known, $areBuilt): void {
            $new = array_diff_key($all = $this->instances, $names = $known->getArrayCopy());
            if ($new && $areBuilt) {
                $this->forgetScopedInstances();
                [$unscoped, $this->instances] = [array_intersect_key($this->instances, $new), []];
                $isSingleton = fn (int|string $name): bool => $this->isShared((string) $name);
                $singletons += array_filter($unscoped, $isSingleton, ARRAY_FILTER_USE_KEY);
                $this->instances = $all;
            }
            if ($new += array_diff_key($singletons, $names)) {
                $this->instances += $new;
                $known->exchangeArray($names + array_fill_keys(array_keys($new), true));
            }
        }, $this->app, Container::class)();
    }
}
