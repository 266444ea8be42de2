<?php

/** For tests against the real SDKs of Sentry and OpenTelemetry, which send to an origin on loopback. */

use GuzzleHttp\Client;
use GuzzleHttp\Psr7\HttpFactory;
use OpenTelemetry\API\Trace\TracerInterface;
use OpenTelemetry\SDK\Common\Export\Http\PsrTransportFactory;
use OpenTelemetry\SDK\Resource\ResourceInfoFactory;
use OpenTelemetry\SDK\Trace\SpanExporter\ConsoleSpanExporter;
use OpenTelemetry\SDK\Trace\SpanProcessorInterface;
use OpenTelemetry\SDK\Trace\TracerProvider;

require_once __DIR__ . '/libraries.php';

/** For SKIPIF sections too. `$name` is Sentry or OpenTelemetry. */
function loadSdk(string $name): void
{
    $variable = strtoupper($name) . '_AUTOLOAD';
    getenv($variable) || die("skip needs $name: set $variable to its autoloader");
    putenv('no_proxy=' . $_SERVER['no_proxy'] = '*');
    require_once getenv($variable);
}

function collector(): Server
{
    static $server;
    return $server ??= Server::http();
}

/** The bodies that the collector has received since the last call. */
function collected(): array
{
    touch($file = collector()->directory . '/kept');
    $bodies = array_map(json_decode(...), file($file));
    unlink($file);
    return $bodies;
}

/** Lets all other tasks get on. */
function others(): void
{
    usleep(1);
    usleep(1);
}

function sentryOptions(): array
{
    return [
        'dsn' => str_replace('//', '//key@', collector()->url('/keep/1')),
        'default_integrations' => false,
        'traces_sample_rate' => 1.0,
        'http_timeout' => 60,
        'http_connect_timeout' => 60,
        class_exists(Sentry\HttpClient\HttpClient::class) ? 'http_compression' : 'enable_compression' => false,
    ];
}

/** The payloads of the envelopes that have arrived. */
function sentryEvents(): array
{
    return array_map(fn ($envelope) => json_decode(explode("\n", $envelope)[2], true), collected());
}

/** Each event that has arrived as "message: user tags breadcrumbs", sorted. */
function sentrySummary(): string
{
    $lines = array_map(fn ($event) => rtrim(implode(' ', [
        ($event['message'] ?? $event['exception']['values'][0]['value']) . ':',
        $event['user']['id'] ?? '-',
        implode(',', $event['tags'] ?? ['-']),
        implode(',', array_column($event['breadcrumbs']['values'] ?? [], 'category')),
    ])), sentryEvents());
    sort($lines);
    return implode(' | ', $lines);
}

/** Says who is at work, in all the ways that Sentry has. */
function sentryMark(string $name): void
{
    Sentry\configureScope(function ($scope) use ($name) {
        $scope->setUser(['id' => $name]);
        $scope->setTag($name, $name);
    });
    Sentry\addBreadcrumb(new Sentry\Breadcrumb('info', 'default', $name));
}

function spanExporter(): ConsoleSpanExporter
{
    $transports = new PsrTransportFactory(new Client(['proxy' => '']), new HttpFactory(), new HttpFactory());
    return new ConsoleSpanExporter($transports->create(collector()->url('/keep/'), 'application/json'));
}

function tracerProvider(SpanProcessorInterface $processor): TracerProvider
{
    return new TracerProvider($processor, resource: ResourceInfoFactory::emptyResource());
}

function inSpan(TracerInterface $tracer, string $name, Closure $code): mixed
{
    $span = $tracer->spanBuilder($name)->startSpan();
    $scope = $span->activate();
    try {
        return $code();
    } finally {
        $scope->detach();
        $span->end();
    }
}

/** Each span that has arrived as "parent>name", sorted. */
function exportedSpans(): string
{
    $texts = preg_split('~(?<=^\])\s+~m', implode(collected()), flags: PREG_SPLIT_NO_EMPTY);
    $spans = array_map(fn ($text) => json_decode($text, true)[0], $texts);
    $names = array_combine(array_map(fn ($span) => $span['context']['span_id'], $spans), array_column($spans, 'name'));
    $lines = array_map(fn ($span) => ($names[$span['parent_span_id']] ?? '') . ">$span[name]", $spans);
    sort($lines);
    return implode(' ', $lines);
}
