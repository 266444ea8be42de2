<?php

/** The console of an application with Messenger. TRANSPORT has the DSN, and all that happens goes to a journal. */

use Phaenon\Concurrent\Scope;
use Symfony\Bundle\FrameworkBundle\Console\Application;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\DependencyInjection\Reference;
use Symfony\Component\HttpKernel\Kernel;
use Symfony\Component\Messenger\Event;
use Symfony\Component\Messenger\Exception\StopWorkerException;
use Symfony\Component\Messenger\Exception\UnrecoverableExceptionInterface;
use Symfony\Component\Messenger\Exception\UnrecoverableMessageHandlingException;
use Symfony\Component\Messenger\Handler\Acknowledger;
use Symfony\Component\Messenger\Handler\BatchHandlerInterface;
use Symfony\Component\Messenger\Handler\BatchHandlerTrait;
use Symfony\Component\Messenger\MessageBusInterface;
use Symfony\Component\Messenger\Stamp\DispatchAfterCurrentBusStamp;

require_once __DIR__ . '/symfony.php';
require_once __DIR__ . '/processes.php';

function note(string $line): void
{
    file_put_contents(getenv('APP_DIRECTORY') . '/journal', "$line\n", FILE_APPEND);
}

/** @return list<string> the lines that start so, less that start */
function journal(string $start = ''): array
{
    $lines = file(getenv('APP_DIRECTORY') . '/journal', FILE_IGNORE_NEW_LINES);
    $lines = array_filter($lines, fn ($line) => str_starts_with($line, $start));
    return array_values(array_map(fn ($line) => substr($line, strlen($start)), $lines));
}

/** The first word of its name says what the handler does. */
class Work
{
    public function __construct(public string $name)
    {
    }
}

class Part
{
    public function __construct(public string $name)
    {
    }
}

class LastStraw extends StopWorkerException implements UnrecoverableExceptionInterface
{
}

class WorkHandler
{
    private array $notes = [];

    public function __construct(private MessageBusInterface $bus, private ?object $manager = null)
    {
    }

    public function __invoke(Work $work): void
    {
        note("begin $work->name");
        $this->notes[$work->name] = true;
        [$kind, $count] = explode('-', "$work->name-");
        $this->manager?->persist(new Purchase($work->name));
        match ($kind) {
            'meet' => Phaenon\Tests\eventually(fn () => count(journal('begin ')) >= $count) || note('alone'),
            'held' => Phaenon\Tests\eventually(fn () => journal('release')) || note('never released'),
            'flaky' => count(journal("begin $work->name")) > 1 || throw after(2, new RuntimeException('again')),
            'bad' => throw after(2, new RuntimeException('bad')),
            'fatal' => throw after(2, new UnrecoverableMessageHandlingException('fatal')),
            'stop' => throw new LastStraw(),
            'parent' => Scope::map([1, 2], fn ($number) => $this->bus->dispatch(
                new Work("child-$number"),
                [new DispatchAfterCurrentBusStamp()],
            )),
            // It lasts until the next has begun, so some handler is always running, unless the worker holds that back.
            'chain' => [$until = microtime(true) + 0.3, Phaenon\Tests\eventually(
                fn () => journal('begin chain-' . $count + 1) || microtime(true) > $until,
            )],
            default => after(2),
        };
        note(isset($this->notes[$work->name]) ? "end $work->name" : "reset under $work->name");
    }

    public function reset(): void
    {
        $this->notes = [];
        note('reset');
    }
}

class PartHandler implements BatchHandlerInterface
{
    use BatchHandlerTrait;

    public function __invoke(Part $part, ?Acknowledger $ack = null): mixed
    {
        return $this->handle($part, $ack);
    }

    private function shouldFlush(): bool
    {
        return count($this->jobs) >= 3;
    }

    private function process(array $jobs): void
    {
        note('batch ' . count($jobs));
        Scope::map($jobs, fn ($job) => after(2, $job[0])->name === 'part-bad'
            ? $job[1]->nack(new UnrecoverableMessageHandlingException('bad part'))
            : $job[1]->ack());
    }
}

class EventLog
{
    public const EVENTS = [
        Event\WorkerStartedEvent::class, Event\WorkerStoppedEvent::class, Event\WorkerRunningEvent::class,
        Event\WorkerMessageReceivedEvent::class, Event\WorkerMessageHandledEvent::class,
        Event\WorkerMessageFailedEvent::class, Event\WorkerMessageRetriedEvent::class,
    ];

    public function __invoke(object $event): void
    {
        $name = strtolower(preg_replace('/.*Worker(Message)?|Event$/', '', $event::class));
        note(match (true) {
            $name === 'running' && $event->isWorkerIdle() => 'idle',
            method_exists($event, 'getEnvelope') => "event $name {$event->getEnvelope()->getMessage()->name}",
            default => "event $name",
        });
    }
}

function messengerKernel(): Kernel
{
    return new ShopKernel(function (ContainerBuilder $container): void {
        $isRedis = !getenv('SITE');
        $container->loadFromExtension('framework', ['messenger' => [
            'failure_transport' => 'failed',
            'transports' => [
                'work' => ['dsn' => '%env(TRANSPORT)%', 'retry_strategy' => ['max_retries' => 2, 'delay' => 0]],
                'failed' => '%env(FAILURE_TRANSPORT)%',
            ],
            'routing' => [Work::class => 'work', Part::class => 'work'],
            'buses' => ['bus' => $isRedis ? [] : ['middleware' => ['doctrine_transaction']]],
        ] + (Kernel::MAJOR_VERSION < 6 ? ['reset_on_message' => true] : [])]);
        $container->setAlias('public_bus', 'bus')->setPublic(true);
        $container->setAlias('public_work', 'messenger.transport.work')->setPublic(true);
        $container->setAlias('public_failed', 'messenger.transport.failed')->setPublic(true);
        $manager = $isRedis ? null : new Reference('doctrine.orm.default_entity_manager');
        $container->register(WorkHandler::class, WorkHandler::class)->setArguments([new Reference('bus'), $manager])
            ->addTag('messenger.message_handler')->addTag('kernel.reset', ['method' => 'reset']);
        $container->register(PartHandler::class, PartHandler::class)->addTag('messenger.message_handler');
        $log = $container->register(EventLog::class, EventLog::class);
        foreach (EventLog::EVENTS as $event) {
            $log->addTag('kernel.event_listener', ['event' => $event, 'method' => '__invoke', 'priority' => 500]);
        }
    });
}

if (get_included_files()[0] === __FILE__) {
    (new Application(messengerKernel()))->run();
}
