--TEST--
A PerTask property that cannot work is an error, and is never shared in silence
--FILE--
<?php
use Phaenon\Concurrent\PerTask;
use Phaenon\Concurrent\Scope;

final class Bag extends ArrayObject
{
    #[PerTask] public string $user = 'nobody';
}

try {
    Scope::map([1], fn () => usleep(1));
} catch (Error $error) {
    echo $error->getMessage(), "\n";
}
?>
--EXPECT--
Bag cannot have per-task properties, because it extends a class of PHP's own
