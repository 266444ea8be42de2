--TEST--
run() obeys an outer Cancellation, and cancellation() hands out the scope's own
--FILE--
<?php
use Amp\Cancellation;
use Amp\CancelledException;
use Amp\DeferredCancellation;
use Amp\NullCancellation;
use Amp\TimeoutCancellation;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

final class Switchable implements Cancellation
{
    public array $callbacks = [];
    public ?CancelledException $reason = null;

    public function flip(): void
    {
        $this->reason = new CancelledException(new Exception('flipped'));
        foreach ($this->callbacks as $callback) {
            $callback($this->reason);
        }
    }

    public function subscribe(Closure $callback): string
    {
        $this->callbacks[$id = uniqid('id', true)] = $callback;
        $this->reason && $callback($this->reason);
        return $id;
    }

    public function unsubscribe(string $id): void
    {
        unset($this->callbacks[$id]);
    }

    public function isRequested(): bool
    {
        return $this->reason !== null;
    }

    public function throwIfRequested(): void
    {
        $this->reason && throw $this->reason;
    }
}

$source = new DeferredCancellation();
report('deferred', fn () => Scope::run(function () use ($source) {
    Scope::spawn(fn () => Scope::run(stuck('nested body')));
    Scope::spawn(fn () => $source->cancel(new Exception('why')));
}, cancellation: $source->getCancellation()));
report('already cancelled', fn () => Scope::run(Scope::checkpoint(...), null, $source->getCancellation()));
report('timeout token', fn () => Scope::run(stuck('body'), NEVER, new TimeoutCancellation(0.01)));
report('deadline before token', fn () => Scope::run(stuck('body'), 0.01, new TimeoutCancellation(NEVER)));

$token = new Switchable();
Scope::run(later(1, null), cancellation: $token);
caught(fn () => Scope::run(later(1, new Exception()), cancellation: $token));
report('a scope only listens', fn () => [$token->isRequested(), count($token->callbacks)]);
$error = caught(fn () => Scope::run(function () use ($token) {
    Scope::spawn($token->flip(...));
    Scope::sleep(NEVER);
}, cancellation: $token));
report("the token's own exception", fn () => [$error === $token->reason, count($token->callbacks)]);

$token = Scope::run(Scope::cancellation(...));
report('after success', fn () => [$token instanceof Cancellation, $token instanceof NullCancellation]);

report('own token', fn () => Scope::run(function () {
    $token = Scope::spawn(Scope::cancellation(...))->await();
    $heard = [];
    $token->subscribe(function (CancelledException $reason) use (&$heard) {
        $heard[] = $reason->getPrevious()::class;
    });
    $token->unsubscribe($token->subscribe(fn () => print("unsubscribed callback ran\n")));
    $slow = Scope::spawn(function () use (&$released) {
        while (!$released) {
            Scope::shield(fn () => Scope::sleep(0.001));
        }
    });
    report('await under it', fn () => $slow->await($token));
    $released = true;
    $slow->await();
    report('throwIfRequested', $token->throwIfRequested(...));
    return [$token->isRequested(), Scope::cancelled(), $heard];
}, timeout: 0.01));

report('a shield can be tied back', fn () => Scope::run(function () {
    $token = Scope::cancellation();
    Scope::shield(fn () => Scope::run(stuck('body'), cancellation: $token));
}, timeout: 0.01));
?>
--EXPECT--
nested body is cancelled
deferred: throws Cancelled < Exception(why)
already cancelled: throws Cancelled < Exception(why)
body is cancelled
timeout token: throws Cancelled < Timeout
body is cancelled
deadline before token: throws Cancelled < Timeout
a scope only listens: [false,0]
the token's own exception: [true,0]
after success: [true,false]
await under it: throws Cancelled < Timeout
throwIfRequested: throws Cancelled < Timeout
own token: [true,true,["Amp\\TimeoutException"]]
body is cancelled
a shield can be tied back: throws Cancelled < Timeout
