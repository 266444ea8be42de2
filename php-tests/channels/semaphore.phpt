--TEST--
A semaphore lets a number of tasks in, in order of arrival, and gets each permit back
--FILE--
<?php
use Phaenon\Concurrent\Scope;
use Phaenon\Concurrent\Semaphore;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

[$two, $events] = [new Semaphore(2), ''];
report('results', function () use ($two, &$events) {
    return Scope::map(['a', 'b', 'c', 'd', 'e'], function ($name) use ($two, &$events) {
        return $two->use(function () use ($name, &$events) {
            $events .= strtoupper($name);
            Scope::sleep(0);
            $events .= $name;
            return $name;
        });
    });
});
for ([$i, $inside, $most] = [0, 0, 0]; $i < strlen($events); $i++) {
    $most = max($most, $inside += $events[$i] < 'a' ? 1 : -1);
}
echo preg_replace('/[a-z]/', '', $events), " at most $most\n";

$one = new Semaphore(permits: 1);
report('failure', fn () => $one->use(fn () => throw new Exception('inside')));
report('a waiter times out', fn () => $one->use(
    fn () => Scope::run(fn () => Scope::spawn(fn () => $one->use('time')), timeout: 0.01),
));
report('a holder times out', fn () => Scope::run(fn () => $one->use(fn () => Scope::sleep(NEVER)), timeout: 0.01));
echo substr(caught(fn () => Scope::run(fn () => $one->use(fn () => $one->use('time'))))->getMessage(), 0, 8), "\n";
report('free again', fn () => $one->use(fn (...$arguments) => $arguments));
report('none', fn () => new Semaphore(0));
?>
--EXPECT--
results: ["a","b","c","d","e"]
ABCDE at most 2
failure: throws Exception(inside)
a waiter times out: throws Cancelled < Timeout
a holder times out: throws Cancelled < Timeout
Deadlock
free again: []
none: throws ValueError(Phaenon\Concurrent\Semaphore::__construct(): Argument #1 ($permits) must be greater than 0)
