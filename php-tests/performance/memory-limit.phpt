--TEST--
10,000 parked tasks fit the default memory_limit
--SKIPIF--
<?php

require __DIR__ . '/../support/scale.php';
skip_under_instruments();
?>
--INI--
memory_limit=128M
--FILE--
<?php

require __DIR__ . '/../support/scale.php';

echo park_many(10_000, fn () => print(count(Phaenon\Concurrent\Scope::tasks()) . " live\n")), " finished\n";
?>
--EXPECT--
10001 live
10000 finished
