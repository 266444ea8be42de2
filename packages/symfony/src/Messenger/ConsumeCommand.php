<?php

declare(strict_types=1);

namespace Phaenon\Symfony\Messenger;

use Phaenon\Concurrent\Channel;
use Phaenon\Concurrent\Scope;
use Phaenon\Doctrine\PoolingMiddleware;
use Symfony\Component\Console\Attribute\AsCommand;
use Symfony\Component\Console\Exception\InvalidOptionException;
use Symfony\Component\Console\Input\InputInterface;
use Symfony\Component\Console\Input\InputOption;
use Symfony\Component\Console\Output\OutputInterface;
use Symfony\Component\EventDispatcher\EventDispatcherInterface;
use Symfony\Component\Messenger\Command\ConsumeMessagesCommand;
use Symfony\Component\Messenger\Event\WorkerStartedEvent;
use Symfony\Component\Messenger\EventListener\ResetServicesListener;

/** @internal The stock command, with `--concurrency`. */
#[AsCommand(name: 'messenger:consume', description: 'Consume messages')]
final class ConsumeCommand extends ConsumeMessagesCommand
{
    /** Well under what MySQL and PostgreSQL allow by default. */
    private const MOST_CONNECTIONS = 32;

    private EventDispatcherInterface $events;
    private ?ResetServicesListener $resetter;
    private ?Channel $alarms = null;

    public function setServices(EventDispatcherInterface $events, ?ResetServicesListener $resetter): void
    {
        [$this->events, $this->resetter] = [$events, $resetter];
    }

    /** A keepalive must not run in the transaction of whichever handler the signal has interrupted. */
    public function handleSignal(int $signal, int|false $previousExitCode = 0): int|false
    {
        if ($signal !== SIGALRM || $this->alarms === null) {
            return parent::handleSignal($signal, $previousExitCode);
        }
        $this->alarms->trySend($signal);

        return false;
    }

    protected function configure(): void
    {
        parent::configure();
        $this->addOption('concurrency', null, InputOption::VALUE_REQUIRED, 'How many messages to handle at once', 1);
    }

    protected function execute(InputInterface $input, OutputInterface $output): int
    {
        $option = $input->getOption('concurrency');
        $concurrency = filter_var($option, FILTER_VALIDATE_INT, ['options' => ['min_range' => 1]])
            ?: throw new InvalidOptionException(
                "Option \"concurrency\" must be a positive integer, \"$option\" passed.",
            );
        if ($concurrency === 1) {
            return parent::execute($input, $output);
        }

        $resetter = $input->getOption('no-reset') ? null : $this->resetter;
        // The stock listener would reset services under the handlers that are running.
        $input->setOption('no-reset', true);
        if (interface_exists(\Doctrine\DBAL\Driver\Middleware::class)) {
            // Each handler may be in a transaction while the worker asks for the next message.
            $size = min($concurrency + 1, self::MOST_CONNECTIONS);
            PoolingMiddleware::$defaultSize = max(PoolingMiddleware::$defaultSize, $size);
        }
        $limit = (int) $input->getOption('limit') ?: PHP_INT_MAX;
        $takeOver = function (WorkerStartedEvent $event) use ($concurrency, $limit, $resetter): void {
            $worker = new StockWorker($event->getWorker());
            $worker->sendEventsTo(new HandlerTasks($worker, $this->events, $resetter, $concurrency, $limit));
        };
        $this->events->addListener(WorkerStartedEvent::class, $takeOver, PHP_INT_MAX);
        try {
            $outcome = Scope::run(fn (): int|\Throwable => $this->consume($input, $output));
        } finally {
            $this->events->removeListener(WorkerStartedEvent::class, $takeOver);
        }

        return $outcome instanceof \Throwable ? throw $outcome : $outcome;
    }

    /** A failure that was thrown would cancel the running handlers, and their messages would be repeated. */
    private function consume(InputInterface $input, OutputInterface $output): int|\Throwable
    {
        $this->alarms = $alarms = new Channel(1);
        Scope::spawn(function () use ($alarms): void {
            foreach ($alarms as $signal) {
                // It goes through the messages in hand, which handlers remove.
                Scope::atomic(fn () => parent::handleSignal($signal));
            }
        });
        try {
            return parent::execute($input, $output);
        } catch (\Throwable $failure) {
            return $failure;
        } finally {
            $this->alarms = null;
            $alarms->close();
        }
    }
}
