--TEST--
With no limit, map lets a thousand tasks wait at once
--SKIPIF--
<?php
require_once __DIR__ . '/../support/common.php';
if (under_valgrind()) {
    die('skip valgrind crashes on the guard markers of the stacks after the first 512');
}
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';

$waiting = 0;
Scope::map(range(1, 1000), function () use (&$waiting) {
    for ($waiting++; $waiting < 1000;) {
        Scope::sleep(0.05);
    }
});
echo "waiting at once: $waiting\n";
?>
--EXPECT--
waiting at once: 1000
