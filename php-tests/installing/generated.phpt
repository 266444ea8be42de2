--TEST--
The babel map and the hooked stubs are current (if not, run `make stubs`)
--FILE--
<?php
require __DIR__ . '/../../tools/signatures.php';

function differences(string $label, array $names): void
{
    echo "$label: ", implode(', ', $names) ?: 'none', "\n";
}

// A PHP that lacks a function has no twin for it, which is no fault of the committed files.
$exists = fn ($name) => function_exists($name) || !preg_match('/^(pcntl|session)_/', $name);

$map = require __DIR__ . '/../../stubs/map.php';
$current = Phaenon\Tools\babelMap();
echo $map['sleep'], "\n";
differences('not in the map', array_diff_assoc($current, $map));
differences('only in the map', array_filter(array_keys(array_diff_assoc($map, $current)), $exists));

$source = file_get_contents(__DIR__ . '/../../stubs/hooked.php');
eval(str_replace(['<?php', 'namespace phasync\hooked'], ['', 'namespace stub'], $source));
$handwritten = file_get_contents(__DIR__ . '/../../stubs/request.php');
eval(preg_replace(['/<\?php/', '/^namespace .*\{/m'], ['', 'namespace stub {'], $handwritten));
$stubs = preg_filter('/^stub\\\\/', '', get_defined_functions()['user']);
$functions = Phaenon\Tools\hookedFunctions();
differences('not in the stubs', array_diff(array_keys($functions), $stubs));
differences('only in the stubs', array_filter(array_diff($stubs, array_keys($functions)), $exists));

// The stubs come from PHP 8.2. Later versions refine types and add optional parameters.
$stale = [];
foreach (array_intersect_key($functions, array_flip($stubs)) as $name => $function) {
    $stubbed = array_column((new ReflectionFunction("stub\\$name"))->getParameters(), 'name');
    $matches = PHP_VERSION_ID < 80300 && !str_contains($handwritten, "function $name(")
        ? str_contains($source, Phaenon\Tools\declaration($function))
        : $stubbed === array_slice(array_column($function->getParameters(), 'name'), 0, count($stubbed));
    $matches || $stale[] = $name;
}
differences('stale stubs', $stale);
?>
--EXPECT--
phasync\hooked\sleep
not in the map: none
only in the map: none
not in the stubs: none
only in the stubs: none
stale stubs: none
