--TEST--
A cancellation does not cut off what Sentry and OpenTelemetry are sending
--SKIPIF--
<?php
require __DIR__ . '/../support/telemetry.php';
loadSdk('Sentry');
loadSdk('OpenTelemetry');
needs(['curl', 'pcntl']);
?>
--FILE--
<?php
use OpenTelemetry\SDK\Trace\SpanProcessor\SimpleSpanProcessor;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/telemetry.php';
loadSdk('Sentry');
loadSdk('OpenTelemetry');
Sentry\init(sentryOptions());
$tracer = tracerProvider(new SimpleSpanProcessor(spanExporter()))->getTracer('test');

// The task learns of the cancellation at its first wait after sending.
$cancelled = fn ($send) => thrown(fn () => Scope::run(function () use ($send) {
    Scope::spawn(function () use ($send) {
        while (!Scope::cancelled()) {
        }
        array_map($send, ['a', 'b']);
        sleep(5);
    });
}, timeout: 0.01));
show('Sentry', [$cancelled(Sentry\captureMessage(...)), sentrySummary()]);
show('OpenTelemetry', [$cancelled(fn ($name) => inSpan($tracer, $name, fn () => null)), exportedSpans()]);

// The answer is held back until the deadline has passed.
$relay = collector()->withLatency();
$relay->hold();
Sentry\init(['dsn' => str_replace('//', '//key@', $relay->url('/keep/1'))] + sentryOptions());
show('while it waits', Scope::run(function () use ($relay) {
    $source = new Amp\DeferredCancellation();
    $capture = fn () => Sentry\captureMessage('a');
    $id = Scope::spawn(fn () => Scope::run($capture, cancellation: $source->getCancellation()));
    while (!$relay->held()) {
        usleep(1000);
    }
    $source->cancel();
    others();
    $relay->hold(false);
    return [$id->await() !== null, sentrySummary()];
}, timeout: 60));
?>
--EXPECT--
Sentry: ["Amp\\CancelledException","a: - - | b: - -"]
OpenTelemetry: ["Amp\\CancelledException",">a >b"]
while it waits: [true,"a: - -"]
