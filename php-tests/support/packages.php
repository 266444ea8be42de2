<?php

/** Has laravel() and dbal() use the packages of this repository. */

putenv('PACKAGES=1');
spl_autoload_register(function (string $class): void {
    if (preg_match('/^Phaenon.(Laravel|Doctrine|Symfony).(.+)$/', $class, $parts)) {
        $file = __DIR__ . '/../../packages/' . strtolower($parts[1]) . strtr("/src/$parts[2].php", '\\', '/');
        is_file($file) && require $file;
    }
});

/** Runs one of the tests in ../existing-code, and prints the lines that it does not expect. */
function rerun(string $name): void
{
    $test = file_get_contents(__DIR__ . "/../existing-code/$name.phpt");
    preg_match('/--FILE--\n<\?php(.*)\?>\n--EXPECT--\n(.*)/s', $test, $parts);
    ob_start();
    eval($parts[1]);
    $output = ob_get_clean();
    $unexpected = array_diff(explode("\n", $output), explode("\n", $parts[2]));
    echo $output === $parts[2] ? 'the same' : implode("\n", $unexpected);
}
