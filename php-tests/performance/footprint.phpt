--TEST--
A task that waits in a hooked call keeps little memory
--SKIPIF--
<?php

require __DIR__ . '/../support/scale.php';
skip_under_instruments();
skip_in_debug_build();
?>
--FILE--
<?php

use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/scale.php';

// Two pages of C stack at most, and the PHP stack. One large buffer on the way down would add a page.
[$before, $count] = [resident_megabytes(), 5000];
Scope::run(function () use ($before, $count) {
    for ($i = 0; $i < $count; ++$i) {
        Scope::spawn(fn () => phasync\hooked\usleep(1000));
    }
    Scope::spawn(fn () => var_dump((resident_megabytes() - $before) * 1024 / $count < 14));
});
?>
--EXPECT--
bool(true)
