--TEST--
OpenTelemetry's spans have their parents in their own task or its spawner, and all are exported once
--SKIPIF--
<?php
require __DIR__ . '/../support/telemetry.php';
loadSdk('OpenTelemetry');
needs(['curl', 'pcntl']);
?>
--INI--
zend.assertions=1
--FILE--
<?php
use OpenTelemetry\API\Common\Time\Clock;
use OpenTelemetry\SDK\Common\Time\ClockFactory;
use OpenTelemetry\SDK\Trace\SpanProcessor\BatchSpanProcessor;
use OpenTelemetry\SDK\Trace\SpanProcessor\SimpleSpanProcessor;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/telemetry.php';
loadSdk('OpenTelemetry');
collector();
$span = function ($name, $code = null) use (&$tracer, &$provider) {
    $tracer ??= ($provider = tracerProvider(new SimpleSpanProcessor(spanExporter())))->getTracer('test');
    return inSpan($tracer, $name, $code ?? others(...));
};
$nested = fn ($name) => $span($name, fn () => [others(), $span("{$name}2")]);

together(fn () => [others(), $nested('a')], fn () => $nested('b'), fn () => $nested('c'));
show('first loaded in a task', exportedSpans());

$spawning = fn ($name) => $span($name, fn () => Scope::map(["{$name}1", "{$name}2"], $span));
$span('page', fn () => Scope::map(['a', 'b'], $spawning));
show('nested', exportedSpans());

Scope::map(['a', 'b', 'c'], $span);
show('on reused fibers', exportedSpans());

$span('page', fn () => Scope::run(function () use ($span) {
    $span('first', fn () => Scope::spawn(fn () => [others(), $span('a')]));
    Scope::spawn(fn () => $span('b', fn () => Scope::spawn(fn () => $span('sibling'))));
    $span('second');
}));
show('as at the spawn', exportedSpans());

$span('page', fn () => Scope::map(['a', 'b', 'c'], $span, 1));
show('queued', exportedSpans());

show('flushed', Scope::map(['a', 'b', 'c'], fn ($name) => [$span($name), $provider->forceFlush()][1]));
exportedSpans();

$clock = class_exists(Clock::class) ? Clock::getDefault() : ClockFactory::getDefault();
$provider = tracerProvider(new BatchSpanProcessor(spanExporter(), $clock, maxQueueSize: 4, maxExportBatchSize: 4));
$tracer = $provider->getTracer('test');
Scope::map(range(10, 39), fn ($number) => $span("$number"));
$provider->shutdown();
show('a small queue loses nothing', exportedSpans() === '>' . implode(' >', range(10, 39)));
?>
--EXPECT--
first loaded in a task: >a >b >c a>a2 b>b2 c>c2
nested: >page a>a1 a>a2 b>b1 b>b2 page>a page>b
on reused fibers: >a >b >c
as at the spawn: >page b>sibling first>a page>b page>first page>second
queued: >page page>a page>b page>c
flushed: [true,true,true]
a small queue loses nothing: true
