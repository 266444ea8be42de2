<?php

use Monolog\Handler\AbstractProcessingHandler;
use Monolog\Handler\TestHandler;
use Monolog\Logger;
use Monolog\Processor\UidProcessor;
use Phaenon\Concurrent\Scope;

$start = function () {
    require_once __DIR__ . '/../libraries.php';
    load('Monolog');
};

// It waits with what the record's context gives it.
$waitingHandler = fn () => new class extends AbstractProcessingHandler {
    protected function write($record): void
    {
        $record['context']['wait']();
    }

    protected function getDefaultFormatter(): Monolog\Formatter\FormatterInterface
    {
        return new Monolog\Formatter\ScalarFormatter();
    }
};

return [
    'library' => 'Monolog',
    'Overlaps' => [
        "A logger's processors" => function () use ($start) {
            $start();
            $processor = fn ($record) => $record['context']['wait']() ?? $record;
            $logger = new Logger('shared', [$handler = new TestHandler()], [$processor]);
            return overlapping(fn ($wait, $name) => $logger->info($name, ['wait' => $wait]))
                && count($handler->getRecords()) === 2;
        },
        'a handler that the task made or got from a `Pool`' => function () use ($start, $waitingHandler) {
            $start();
            $log = fn ($handler, $wait) => (new Logger('own', [$handler]))->info('', ['wait' => $wait]);
            $pool = new Phaenon\Concurrent\Pool($waitingHandler, 2);
            return overlapping(fn ($wait) => $log($waitingHandler(), $wait))
                && overlapping(fn ($wait) => $pool->use(fn ($handler) => $log($handler, $wait)));
        },
    ],
    "Each task's own" => [
        'The depth that tells a logging loop' => function () use ($start) {
            $start();
            $logger = new Logger('shared', [$handler = new TestHandler()], [fn ($record) => after(1, $record)]);
            Scope::map(range('a', 'f'), $logger->info(...));
            return count($handler->getRecords()) === 6 && !$handler->hasWarningRecords();
        },
        "`UidProcessor`'s id" => function () use ($start) {
            $start();
            $before = ($uids = new UidProcessor(32))->getUid();
            overlapping(fn ($wait) => [$uids->reset(), $wait(), $uids->getUid()][2], $results);
            return count(array_unique([$before, ...$results])) === 3 && $uids->getUid() === $before;
        },
    ],
    'Takes turns' => [
        'A shared handler' => function () use ($start, $waitingHandler) {
            $start();
            $logger = new Logger('shared', [$waitingHandler()]);
            return !overlapping(fn ($wait) => $logger->info('', ['wait' => $wait]));
        },
    ],
];
