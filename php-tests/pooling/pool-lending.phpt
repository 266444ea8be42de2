--TEST--
Pool lends each connection to one task, in order of arrival
--FILE--
<?php
use Phaenon\Concurrent\Pool;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/plain.php';

function numbered(int $size): Pool
{
    return new Pool(function () use (&$made) {
        $number = ++$made;
        Scope::sleep(0);
        return $number;
    }, $size);
}

$pool = numbered(2);
show('outside a scope', [$pool->use(fn ($number) => $number), $pool->use(fn ($number) => $number)]);
[$lent, $order] = [[], []];
Scope::map(range(1, 6), function ($task) use ($pool, &$lent, &$order) {
    $pool->use(function ($number) use ($task, &$lent, &$order) {
        $order[] = empty($lent[$number]) ? $task : 'lent twice';
        $lent[$number] = true;
        Scope::sleep(0.01);
        $lent[$number] = false;
    });
});
show('served', [$order, count($lent)]);

$pool = numbered(1);
show('a cancelled waiter', together(
    fn () => $pool->use(fn () => Scope::sleep(0.4)),
    fn () => underDeadline(fn () => $pool->use(fn () => print 'never')),
    fn () => $pool->use(fn ($number) => $number),
));
show('a failing callback', [thrown(fn () => $pool->use(fn () => throw new DomainException())), $pool->use('strval')]);
show('cancelled as its turn comes', thrown(fn () => together(
    fn () => [$pool->use(fn () => Scope::sleep(0.01)), throw new DomainException()],
    fn () => $pool->use(fn () => Scope::sleep(30)),
    fn () => $pool->use(fn () => Scope::sleep(30)),
)) . ' ' . $pool->use('strval'));
$nested = fn () => $pool->use(fn () => $pool->use('strval'));
show('nested past its size', strtok(outcome(fn () => together($nested))[0], "\n"));
show('and outside a scope', strtok(outcome($nested)[0], "\n"));

$attempts = 0;
$pool = new Pool(function () use (&$attempts) {
    Scope::sleep(0.01);
    return ++$attempts === 1 ? throw new DomainException() : $attempts;
}, 1);
show('a failing factory', Scope::map([1, 2], fn () => thrown(fn () => $pool->use('strval'))));
show('size', outcome(fn () => numbered(0))[0]);
?>
--EXPECTF--
outside a scope: [1,1]
served: [[1,2,3,4,5,6],2]
a cancelled waiter: [null,"timed out",1]
a failing callback: ["DomainException","1"]
cancelled as its turn comes: DomainException 1
nested past its size: Error: Deadlock%S
and outside a scope: Error: Deadlock%S
a failing factory: ["DomainException","2"]
size: ValueError: Phaenon\Concurrent\Pool::__construct(): Argument #2 ($size) must be greater than 0
