--TEST--
map with a limit over a million generated items uses memory for its results only
--SKIPIF--
<?php

require __DIR__ . '/../support/scale.php';
skip_under_instruments();
?>
--INI--
memory_limit=128M
--FILE--
<?php

use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/scale.php';

$items = (function () {
    for ($i = 0; $i < 1_000_000; ++$i) {
        yield str_pad("$i", 200);
    }
})();
$resident = resident_megabytes();
$results = Scope::map($items, fn ($item) => Scope::sleep(0) ?? (int) $item, limit: 100);

// The list takes 16 MiB, and half as much again while it grows.
var_dump(memory_get_peak_usage() < 28 << 20, resident_megabytes() - $resident < 32, $results === range(0, 999_999));
?>
--EXPECT--
bool(true)
bool(true)
bool(true)
