<?php

use OpenTelemetry\API\Baggage\Baggage;
use OpenTelemetry\SDK\Trace\SpanProcessor\SimpleSpanProcessor;
use Phaenon\Concurrent\Scope;

$start = function () {
    require_once __DIR__ . '/../telemetry.php';
    require_once __DIR__ . '/../siblings.php';
    loadSdk('OpenTelemetry');
    return tracerProvider(new SimpleSpanProcessor(spanExporter()))->getTracer('test');
};

return [
    'library' => 'OpenTelemetry 1',
    'Overlaps' => [
        'Code in spans' => function () use ($start) {
            $tracer = $start();
            return overlapping(fn ($wait, $name) => inSpan($tracer, $name, $wait)) && exportedSpans() === '>a >b';
        },
    ],
    "Each task's own" => [
        'The active span' => function () use ($start) {
            $tracer = $start();
            $inner = fn ($name) => [others(), inSpan($tracer, "{$name}2", others(...))];
            $nested = fn ($name) => inSpan($tracer, $name, fn () => $inner($name));
            inSpan($tracer, 'page', fn () => Scope::map(['a', 'b'], $nested));
            return exportedSpans() === '>page a>a2 b>b2 page>a page>b';
        },
        'baggage' => function () use ($start) {
            $start();
            return Scope::map(['a', 'b'], function ($name) {
                $scope = Baggage::getBuilder()->set('tenant', $name)->build()->activate();
                others();
                return [Baggage::getCurrent()->getValue('tenant'), $scope->detach()][0];
            }) === ['a', 'b'];
        },
    ],
    'Takes turns' => [
        'Exporting' => function () use ($start) {
            $tracer = $start();
            return runsAlone(fn () => inSpan($tracer, 'a', fn () => 1), 1) && exportedSpans() === '>a';
        },
    ],
];
