--TEST--
No import in src/ runs upwards through the layers, and no files import each other in a ring
--FILE--
<?php
require __DIR__ . '/../support/rust-imports.php';

const LAYERS = [
    'sys', 'engine', 'core', 'spec', 'atomic', 'call', 'shims', 'connection', 'drivers', 'install',
    'request', 'interop', 'scope', 'lib.rs',
];

/** The files that may import each other, and why. */
const PAIRS = [
    'core/cancel_scope.rs core/task.rs' => 'A task is in a scope, and a scope lists its tasks.',
];

function faults(array $sources): array
{
    $imports = rustImports($sources);
    $level = fn ($file) => array_search(explode('/', $file)[0], LAYERS);
    $faults = [];
    foreach ($imports as $file => $imported) {
        $level($file) === false && $faults[] = "$file is in no layer";
        foreach (array_filter($imported, fn ($other) => $level($other) > $level($file)) as $other) {
            $faults[] = "$file uses $other";
        }
    }
    foreach (array_diff(rings($imports), array_keys(PAIRS)) as $ring) {
        $faults[] = "a ring: $ring";
    }
    return $faults;
}

echo "In a sample:\n", implode("\n", faults([
    'lib.rs' => 'mod core; mod sys; mod scope;',
    'core/mod.rs' => 'mod a; mod b; pub mod c; pub use a::{A, Other as Renamed};',
    'core/a.rs' => 'use super::{b::{self, B}}; // crate::scope::f',
    'core/b.rs' => 'use crate::core; fn f() { core::c::g("crate::scope::f") }',
    'core/c.rs' => 'fn g(_: super::Renamed) {}',
    'sys/mod.rs' => 'fn f() { crate::core::A::new() }',
    'scope/mod.rs' => 'use crate::{core::A, sys};',
])), "\n";

$sources = [];
$root = dirname(__DIR__, 2) . '/src/';
foreach (new RecursiveIteratorIterator(new RecursiveDirectoryIterator($root)) as $path => $file) {
    if ($file->getExtension() === 'rs' && !str_ends_with($path, '_tests.rs')) {
        $sources[substr($path, strlen($root))] = file_get_contents($path);
    }
}
echo "In src/:\n", implode("\n", faults($sources)) ?: 'none', "\n";
var_dump(array_sum(array_map(count(...), rustImports($sources))) > count($sources));
?>
--EXPECT--
In a sample:
sys/mod.rs uses core/a.rs
a ring: core/a.rs core/b.rs core/c.rs
In src/:
none
bool(true)
