<?php

declare(strict_types=1);

namespace Phaenon\Laravel;

use Illuminate\Log\Logger;
use Illuminate\Log\LogManager as BaseManager;
use Phaenon\Internal\Tasks;

/** A task starts with its spawner's log context, and keeps what it adds to itself. */
final class LogManager extends BaseManager
{
    /** @var array<string, true> The channels that have this task's shared context. One may be made by another task. */
    private array $informed = [];

    public function __construct(mixed $app)
    {
        parent::__construct($app);
        Tasks::separate($this, ['informed', 'sharedContext']);
    }

    /** @param ?array<string, mixed> $config */
    protected function get(mixed $name, ?array $config = null): mixed
    {
        $logger = parent::get($name, $config);
        if (!isset($this->informed[$name]) && $logger instanceof Logger) {
            $this->informed[$name] = true;
            $logger->withContext($this->sharedContext ?? []);
        }

        return $logger;
    }

    protected function tap(mixed $name, Logger $logger): Logger
    {
        $logger = parent::tap($name, $logger);
        Tasks::separate($logger, ['context']);

        return $logger;
    }
}
