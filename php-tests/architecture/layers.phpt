--TEST--
No import in src/ runs upwards through the layers
--FILE--
<?php
const LAYERS = ['sys', 'engine', 'core', 'hooks', 'drivers', 'request', 'interop', 'scope'];

/** The top-level modules that a file names, where `$depth` is the number of `super`s that reach the crate. */
function named(string $code, int $depth): array
{
    $code = preg_replace('~"(?:[^"\\\\\n]|\\\\.)*"|//.*~', '', $code);
    preg_match_all("/(?:\\bcrate::|(?<!:)(?:super::){{$depth},})(\\w+|\\{(?:[^{}]|(?1))*+\\})/", $code, $paths);
    $heads = array_map(fn ($path) => preg_replace('/::(\w+|(\{(?:[^{}]|(?2))*+\}))/', '', $path), $paths[1]);
    return array_values(array_intersect(LAYERS, preg_split('/\W+/', implode(' ', $heads))));
}

$sample = 'use crate::{core::{scope, X}, hooks}; super::super::interop::f(); super::drivers::f(); // crate::request';
echo 'in a sample: ', implode(' ', named($sample, 2)), "\n";

$source = dirname(__DIR__, 2) . '/src';
$downwards = [];
foreach (new RecursiveIteratorIterator(new RecursiveDirectoryIterator($source)) as $path => $file) {
    $parts = explode('/', $name = substr($path, strlen($source) + 1));
    if ($file->getExtension() !== 'rs' || $name === 'lib.rs') {
        continue;
    }
    $level = array_search($parts[0], LAYERS);
    $level === false && print("$name is in no layer\n");
    foreach (named(file_get_contents($path), count($parts) - (int) (end($parts) === 'mod.rs')) as $layer) {
        array_search($layer, LAYERS) > $level ? print("$name uses $layer\n") : $downwards[$layer] = true;
    }
}
var_dump(isset($downwards['sys'], $downwards['engine'], $downwards['core'], $downwards['hooks']));
?>
--EXPECT--
in a sample: core hooks interop
bool(true)
