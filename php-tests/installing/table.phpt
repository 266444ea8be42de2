--TEST--
The table of what cooperates is current (if not, run `make table`)
--FILE--
<?php
require __DIR__ . '/../../tools/cooperating.php';

$page = file_get_contents(__DIR__ . '/../../docs/plain-calls.md');
var_dump(array_diff(explode("\n", Phaenon\Tools\withTable($page)), explode("\n", $page)));
var_dump(in_array('fread', Phaenon\Tools\cooperating()['standard'], true));
?>
--EXPECT--
array(0) {
}
bool(true)
