--TEST--
The manual's table of libraries says what the cases test, and each row has a test that runs them
--FILE--
<?php
require __DIR__ . '/../support/table.php';

preg_match('/^\| Library .*\n.*\n((?:\|.*\n)+)/m', file_get_contents(__DIR__ . '/../../docs/existing-code.md'), $table);
$cases = fn (string $file) => require $file;
$untold = array_flip(glob(__DIR__ . '/../support/table/*.php'));
foreach (explode("\n", trim($table[1])) as $line) {
    $cells = array_map(trim(...), explode('|', substr($line, 1, -1)));
    $name = strtolower(strtok(array_shift($cells), ' '));
    $row = $cases($file = __DIR__ . "/../support/table/$name.php");
    unset($untold[$file]);
    foreach (TABLE_COLUMNS as $index => $column) {
        $phrases = ucfirst(implode('; ', array_keys($row[$column] ?? [])));
        $cells[$index] === $phrases || print("$name, $column: $phrases\n");
    }
    is_file(__DIR__ . "/table-$name.phpt") || print("$name has no test\n");
}
var_dump($untold);
?>
--EXPECT--
array(0) {
}
