<?php

declare(strict_types=1);

namespace Phaenon\Laravel;

use Illuminate\Contracts\Cache\Repository as Cache;
use Illuminate\Queue\Console\WorkCommand as BaseCommand;
use Illuminate\Queue\Worker as BaseWorker;
use Symfony\Component\Console\Exception\InvalidOptionException;
use Symfony\Component\Console\Input\InputOption;

/** `queue:work`, with `--concurrency`. */
final class WorkCommand extends BaseCommand
{
    public function __construct(BaseWorker $worker, Cache $cache)
    {
        parent::__construct($worker, $cache);
        $this->addOption('concurrency', null, InputOption::VALUE_REQUIRED, 'The number of jobs to run at once');
    }

    protected function runWorker(mixed $connection, mixed $queue): mixed
    {
        $concurrency = $this->concurrency();
        if ($concurrency === null || $this->option('once')) {
            return parent::runWorker($connection, $queue);
        }
        $stock = $this->worker;
        if ($stock::class !== BaseWorker::class) {
            throw new InvalidOptionException('--concurrency needs the stock queue worker, not ' . $stock::class . '.');
        }
        // Jobs and listeners ask the container for the worker, to make it quit.
        // @mago-expect analysis:possibly-invalid-argument (the application is a container)
        $this->laravel->instance('queue.worker', $this->worker = new Worker($stock, $this->laravel, $concurrency));
        try {
            return parent::runWorker($connection, $queue);
        } finally {
            $this->laravel->instance('queue.worker', $this->worker = $stock);
        }
    }

    private function concurrency(): ?int
    {
        /** @var ?string $given */
        $given = $this->option('concurrency');
        $number = filter_var($given, FILTER_VALIDATE_INT, ['options' => ['min_range' => 1]]);

        return $given === null ? null : ($number
            ?: throw new InvalidOptionException("--concurrency must be a whole number above 0, not \"$given\"."));
    }
}
