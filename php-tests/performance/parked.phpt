--TEST--
100,000 tasks park at once, the process can still fork, and the memory comes back
--SKIPIF--
<?php

require __DIR__ . '/../support/scale.php';
skip_under_instruments();
has_guard_markers() or die('skip needs Linux 6.13');
?>
--INI--
memory_limit=2G
--FILE--
<?php

require __DIR__ . '/../support/scale.php';

$before = resident_megabytes();
echo park_many(100_000, function () use (&$peak) {
    $peak = resident_megabytes();
    echo 'mappings: ', count(file('/proc/self/maps')) < 5000 ? 'few' : 'many', "\n";
    echo 'child: ', proc_close(proc_open(['sh', '-c', 'exit 7'], [], $pipes)), "\n";
}), "\n";
gc_mem_caches();
echo 'kept: ', resident_megabytes() - $before < ($peak - $before) / 5 ? 'little' : 'much', "\n";
echo 'address space: ', (int) file_get_contents('/proc/self/statm') * 4096 < 8e9 ? 'returned' : 'kept', "\n";
?>
--EXPECT--
mappings: few
child: 7
100000
kept: little
address space: returned
