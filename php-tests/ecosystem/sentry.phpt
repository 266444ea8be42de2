--TEST--
Sentry's events have the context of their own task
--SKIPIF--
<?php
require __DIR__ . '/../support/telemetry.php';
loadSdk('Sentry');
needs(['curl', 'pcntl']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;
use Sentry\ClientBuilder;
use Sentry\SentrySdk;
use Sentry\State\Hub;
use Sentry\Tracing\SpanContext;
use Sentry\Tracing\TransactionContext;

require __DIR__ . '/../support/telemetry.php';
loadSdk('Sentry');
$options = sentryOptions();
$report = fn ($name) => [sentryMark($name), others(), Sentry\captureMessage($name)];

together(
    fn () => [Sentry\init($options), $report('a')],
    fn () => $report('b'),
    fn () => [others(), Sentry\captureMessage('c')],
);
Sentry\captureMessage('after');
show('first made in a task', sentrySummary());

sentryMark('main');
Scope::map(['a', 'b'], $report);
Scope::map(['c', 'd'], fn ($name) => Sentry\captureException(new Exception($name)));
show('siblings, and their fibers reused', sentrySummary());

Scope::map(['a', 'b'], fn ($name) => Sentry\withScope(function ($scope) use ($name, $report) {
    $scope->setUser(['id' => $name]);
    $child = Scope::spawn(fn () => [others(), Sentry\captureMessage("$name child"), $report("{$name}2")]);
    $scope->setUser(['id' => 'later']);
    $child->await();
    Sentry\captureMessage($name);
}));
show('as at the spawn', str_replace(' | b child', "\nb child", sentrySummary()));

Sentry\withScope(fn ($scope) => Scope::map(['a', 'b'], function ($name) use ($scope) {
    $scope->setUser(['id' => $name]);
    others();
    Sentry\captureMessage($name);
}));
show("the spawner's scope object", sentrySummary());

$ids = Scope::map(['a', 'b'], function ($name) {
    $id = Sentry\captureMessage($name);
    others();
    return $id === SentrySdk::getCurrentHub()->getLastEventId();
});
show('last event', [$ids, count(collected())]);

$span = function ($name, $code) {
    $context = new SpanContext();
    $context->setOp($name);
    return Sentry\trace($code, $context);
};
Scope::map(['x', 'y'], function ($job) use ($span) {
    $transaction = Sentry\startTransaction(new TransactionContext($job));
    SentrySdk::getCurrentHub()->setSpan($transaction);
    Scope::map(['a', 'b'], fn ($name) => $span("$job$name", fn () => [others(), $span("$job{$name}2", others(...))]));
    $transaction->finish();
});
$lines = [];
foreach (sentryEvents() as $event) {
    $names = [$event['contexts']['trace']['span_id'] => $event['transaction']]
        + array_column($event['spans'], 'op', 'span_id');
    array_push($lines, ...array_map(fn ($span) => "{$names[$span['parent_span_id']]}>$span[op]", $event['spans']));
}
sort($lines);
show('spans', implode(' ', $lines));

Scope::map(range(1, 30), fn ($number) => Sentry\captureMessage("m$number"));
$messages = array_column(sentryEvents(), 'message');
show('many at once', [count($messages), count(array_unique($messages))]);

// Only newer versions have these.
if (method_exists(SentrySdk::class, 'withContext')) {
    Scope::map(['a', 'b'], fn ($name) => SentrySdk::withContext(fn () => $report($name)));
    rule('contexts', sentrySummary(), 'a: a main,a main,a | b: b main,b main,b');

    $own = fn () => SentrySdk::setCurrentHub(new Hub(ClientBuilder::create($options)->getClient()));
    together(fn () => [$own(), $report('a')], fn () => $report('b'));
    rule('a hub of its own', sentrySummary(), 'a: a a a | b: b main,b main,b');
}
Sentry\captureMessage('end');
show('outside', sentrySummary());
?>
--EXPECT--
first made in a task: a: a a a | after: - - | b: b b b | c: - -
siblings, and their fibers reused: a: a main,a main,a | b: b main,b main,b | c: main main main | d: main main main
as at the spawn: a child: a main main | a2: a2 main,a2 main,a2 | a: later main main
b child: b main main | b2: b2 main,b2 main,b2 | b: later main main
the spawner's scope object: a: a main main | b: b main main
last event: [[true,true],2]
spans: x>xa x>xb xa>xa2 xb>xb2 y>ya y>yb ya>ya2 yb>yb2
many at once: [30,30]
outside: end: main main main
