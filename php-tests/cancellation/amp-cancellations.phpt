--TEST--
Amp's cancellations and their exceptions
--FILE--
<?php
use Amp\Cancellation;
use Amp\CancelledException;
use Amp\CompositeCancellation;
use Amp\DeferredCancellation;
use Amp\NullCancellation;
use Amp\TimeoutCancellation;
use Amp\TimeoutException;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

function listen(string $name, Cancellation $token): string
{
    return $token->subscribe(fn (CancelledException $reason) => print("$name hears\n"));
}

function state(string $name, Cancellation $token): void
{
    Scope::sleep(0.002);
    report($name . ($token->isRequested() ? ' requested' : ''), $token->throwIfRequested(...));
}

$null = new NullCancellation();
$null->unsubscribe(listen('null', $null));
state('null', $null);

$source = new DeferredCancellation();
$token = $source->getCancellation();
listen('a', $token);
$token->unsubscribe(listen('b', $token));
listen('c', $token);
$token->unsubscribe('unknown');
state('deferred', $token);
$source->cancel(previous: new Exception('first'));
$source->cancel(new Exception('second'));
report('callbacks are deferred', fn () => [$source->isCancelled(), $token === $source->getCancellation()]);
state('deferred', $token);
listen('latecomer', $token);
state('deferred', $token);
$reason = caught($token->throwIfRequested(...));
report('one exception object', fn () => $reason === caught($token->throwIfRequested(...)));

state('dropped source', (new DeferredCancellation())->getCancellation());

state('far timeout', new TimeoutCancellation(NEVER));
$timeout = new TimeoutCancellation(timeout: 0.01, message: 'too slow');
listen('timeout', $timeout);
Scope::sleep(0.02);
state('timeout', $timeout);
echo strtok(caught($timeout->throwIfRequested(...))->getPrevious()->getMessage(), "\r"), "\n";

$one = new DeferredCancellation();
$two = new DeferredCancellation();
$either = new CompositeCancellation($null, $one->getCancellation(), $two->getCancellation());
listen('composite', $either);
state('composite', $either);
$two->cancel(new Exception('two'));
Scope::sleep(0.002);
$one->cancel(new Exception('one'));
state('composite', $either);
state('empty composite', new CompositeCancellation());
state('composite of a cancelled token', new CompositeCancellation($token));
$composite = new CompositeCancellation($null, new TimeoutCancellation(0.01));
report('scope under a composite', fn () => Scope::run(stuck('body'), cancellation: $composite));

$line = __LINE__ + 1;
foreach ([new CancelledException(), new TimeoutException(), new TimeoutException('own')] as $error) {
    echo get_parent_class($error), ": {$error->getMessage()}, ", $error->getLine() === $line ? 'here' : '?', "\n";
}

// The script ends without waiting for this timer.
$pending = new TimeoutCancellation(NEVER);
?>
--EXPECT--
null: null
deferred: null
callbacks are deferred: [true,true]
a hears
c hears
deferred requested: throws Cancelled < Exception(first)
latecomer hears
deferred requested: throws Cancelled < Exception(first)
one exception object: true
dropped source requested: throws Cancelled
far timeout: null
timeout hears
timeout requested: throws Cancelled < Timeout
too slow
composite: null
composite hears
composite requested: throws Cancelled < Exception(two)
empty composite: null
composite of a cancelled token requested: throws Cancelled < Exception(first)
body is cancelled
scope under a composite: throws Cancelled < Timeout
Exception: The operation was cancelled, here
Exception: Operation timed out, here
Exception: own, here
