--TEST--
Memory stays flat over a million scopes, with cycles through futures and exceptions
--SKIPIF--
<?php
require_once __DIR__ . '/../support/common.php';
if (under_valgrind()) {
    echo "skip PHP's own allocator is off, so its usage cannot be measured";
}
?>
--FILE--
<?php
use Amp\CompositeCancellation;
use Amp\DeferredCancellation;
use Amp\TimeoutCancellation;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

final class Carrier extends Exception
{
    public $future;
}

$token = ($source = new DeferredCancellation())->getCancellation();
$kinds = [
    fn () => Scope::run(fn () => Scope::spawn(fn () => 1)->await(), NEVER, $token),
    fn () => Scope::run(fn () => Scope::cancellation()->subscribe(fn () => null), NEVER),
    fn () => Scope::run(function () {
        $box = new stdClass();
        $box->future = Scope::spawn(fn () => $box);
    }),
    fn () => caught(fn () => Scope::run(function () {
        $error = new Carrier();
        $error->future = Scope::spawn(fn () => throw $error);
        Scope::sleep(NEVER);
    })),
    fn () => Scope::run(function () {
        $box = new stdClass();
        $box->token = Scope::cancellation();
        $box->token->subscribe(fn () => $box);
        $box->future = Scope::spawn(fn () => 1)->map(fn () => $box);
        $box->future->await();
    }),
    fn () => (new CompositeCancellation($token, new TimeoutCancellation(NEVER)))->subscribe(fn () => null),
    fn () => Scope::map([1, 2], fn ($i) => [$i], 1),
    fn () => Scope::settle([1], fn () => throw new Carrier())[0]->ignore(),
    fn () => Scope::first([fn () => Scope::sleep(NEVER), fn () => 1]),
];

function usage(array $kinds, int $scopes): array
{
    for ($i = 0; $i < $scopes; $i++) {
        $kinds[$i % count($kinds)]();
    }
    gc_collect_cycles();
    preg_match('/^RssAnon:\s*(\d+)/m', file_get_contents('/proc/self/status'), $resident);
    return [memory_get_usage(), $resident[1] * 1024];
}

// Eight of the nine kinds open a scope.
[$heap, $resident] = usage($kinds, 112_500);
[$heapAfter, $residentAfter] = usage($kinds, 1_125_000);

// The smallest leak, 16 bytes in one kind of scope, would add 2 MB.
echo 'PHP heap: ', $heapAfter - $heap < 256 << 10 ? 'flat' : 'grew by ' . ($heapAfter - $heap), "\n";
echo 'process: ', $residentAfter - $resident < 2e6 ? 'flat' : 'grew by ' . ($residentAfter - $resident), "\n";
?>
--EXPECT--
PHP heap: flat
process: flat
