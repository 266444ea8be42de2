--TEST--
No other task runs in code that an attribute, Scope::atomic() or the ini list makes atomic
--INI--
phaenon.atomic="Listed, PartlyListed::work, listed_function"
--FILE--
<?php
use Phaenon\Concurrent\{Atomic, Pool, Scope};

require __DIR__ . '/../support/atomic.php';

#[Atomic]
class Marked extends Pausing
{
}

class Heir extends Marked
{
}

class PartlyMarked extends Pausing
{
    #[Atomic]
    public function work()
    {
        return parent::work();
    }
}

class Listed extends Pausing
{
}

class PartlyListed extends Pausing
{
}

#[Atomic]
function marked_function()
{
    return overlaps();
}

function listed_function()
{
    return overlaps();
}

$objects = [new Pausing(), new Marked(), new Heir(), new PartlyMarked(), new Listed(), new PartlyListed()];
foreach ($objects as $object) {
    show($object::class, [turns($object->work(...)), turns($object->rest(...))]);
}
show('functions', [turns(marked_function(...)), turns(listed_function(...)), turns(#[Atomic] fn () => overlaps())]);
show('Scope::atomic', [turns(fn () => Scope::atomic(overlaps(...))), Scope::atomic(fn () => 'outside a scope')]);
$pool = new Pool(fn () => new Marked(), 2);
show('lent by a pool', turns(fn () => $pool->use(fn ($object) => $object->work())));
?>
--EXPECT--
Pausing: ["overlap","overlap"]
Marked: ["take turns","take turns"]
Heir: ["take turns","take turns"]
PartlyMarked: ["take turns","overlap"]
Listed: ["take turns","take turns"]
PartlyListed: ["take turns","overlap"]
functions: ["take turns","take turns","take turns"]
Scope::atomic: ["take turns","outside a scope"]
lent by a pool: overlap
