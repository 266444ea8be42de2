--TEST--
A function in disable_functions has no twin
--INI--
disable_functions=exec,fwrite,usleep
--FILE--
<?php

namespace Phaenon\Tests;

use phasync\hooked;

require __DIR__ . '/../support/faults.php';

foreach (['exec', 'fwrite', 'usleep', 'system', 'fputs'] as $name) {
    echo $name, ': ', show(function_exists("phasync\\hooked\\$name")), "\n";
}
echo beside_sibling(fn () => hooked\exec('true')), "\n";
echo beside_sibling(fn () => hooked\time_nanosleep(0, 1_000_000)), "\n";
?>
--EXPECT--
exec: false
fwrite: false
usleep: false
system: true
fputs: true
Error, blocked
true, sibling ran
