<?php

use Phaenon\Concurrent\Scope;
use Sentry\SentrySdk;
use Sentry\Tracing\TransactionContext;

$start = function () {
    require_once __DIR__ . '/../telemetry.php';
    require_once __DIR__ . '/../siblings.php';
    loadSdk('Sentry');
    Sentry\init(sentryOptions());
};

return [
    'library' => 'Sentry 3 and 4',
    'Overlaps' => [
        'Callbacks of `withScope`' => fn () => $start()
            ?? overlapping(fn ($wait) => Sentry\withScope(fn () => $wait())),
        'sending events' => function () use ($start) {
            $start();
            $relay = collector()->withLatency();
            Sentry\init(['dsn' => str_replace('//', '//key@', $relay->url('/keep/1'))] + sentryOptions());
            return askAtOnce($relay, fn () => Sentry\captureMessage('a') !== null, true) && count(collected()) === 2;
        },
    ],
    "Each task's own" => [
        'The user, tags and breadcrumbs' => function () use ($start) {
            $start();
            Scope::map(['a', 'b'], fn ($name) => [sentryMark($name), others(), Sentry\captureMessage($name)]);
            return sentrySummary() === 'a: a a a | b: b b b';
        },
        'the span' => function () use ($start) {
            $start();
            $hub = SentrySdk::getCurrentHub();
            return Scope::map(['a', 'b'], function ($name) use ($hub) {
                $hub->setSpan($hub->startTransaction(new TransactionContext($name)));
                others();
                return $hub->getSpan()->getName();
            }) === ['a', 'b'];
        },
    ],
];
