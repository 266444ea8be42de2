--TEST--
The docs name every hooked function, their links lead somewhere, and their complete examples run
--FILE--
<?php

use function Phaenon\Tests\run_script;

require __DIR__ . '/../support/faults.php';

$root = dirname(__DIR__, 2);
$files = ["$root/README.md", ...glob("$root/docs/*.md")];
$pages = array_map('file_get_contents', array_combine($files, $files));

$tables = $pages["$root/docs/hooked.md"] . $pages["$root/docs/requests.md"];
foreach (Phaenon\Internal\Runtime::catalog() as $name) {
    $family = strtok($name, '_') . '_*';
    str_contains($tables, "`$name") || str_contains($tables, "`$family`") || print("undocumented: $name\n");
}

$ran = 0;
foreach ($pages as $file => $text) {
    preg_match_all('/\]\((?!http)([^)#]+)/', $text, $links);
    foreach ($links[1] as $link) {
        file_exists(dirname($file) . "/$link") || print(basename($file) . " links to the missing $link\n");
    }
    // An example that begins with the import of Scope stands alone.
    preg_match_all('/```php\nuse Phaenon\\\\Concurrent\\\\Scope;\n(.*?)```/s', $text, $examples);
    foreach ($examples[1] as $code) {
        $output = run_script("namespace Docs; use Phaenon\\Concurrent\\Scope, Amp, Exception, phasync; $code");
        str_ends_with($output, "[exit 0]\n") && !preg_match('/Warning|Notice/', $output) ? ++$ran : print($output);
    }
}
var_dump($ran >= 5);
?>
--EXPECT--
bool(true)
