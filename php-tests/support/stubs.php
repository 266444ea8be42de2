<?php

/** Compares the hand-written stubs with what Reflection reports. */

require __DIR__ . '/../../tools/signatures.php';

function api(string $name): array
{
    $class = new ReflectionClass($name);
    $parent = current(preg_grep('/^(\w*Exception|PDO)$/', class_parents($name))) ?: stdClass::class;
    $lines = [
        implode(' ', Reflection::getModifierNames($class->getModifiers() & ReflectionClass::IS_FINAL)),
        ($class->isInterface() ? 'interface' : 'class') . " extends $parent",
        'implements ' . implode(', ', preg_grep('/\\\\/', $class->getInterfaceNames())),
    ];
    foreach ($class->getMethods(ReflectionMethod::IS_PUBLIC) as $method) {
        $magic = str_starts_with($method->name, '__') && !($method->isConstructor() && $method->getParameters());
        $isOwnConstructor = $method->class === $name && $method->isConstructor();
        $isInherited = method_exists($parent, $method->name) && !$isOwnConstructor;
        if (!$isInherited && !$magic && !str_contains((string) $method->getDocComment(), '@internal')) {
            $declaration = strtr(Phaenon\Tools\declaration($method), [
                "\\$name" => 'self',
                '\Traversable|array' => 'iterable',
            ]);
            $lines[] = ($method->isStatic() ? 'static ' : '') . preg_replace('/\s+/', '', $declaration);
        }
    }
    return str_replace(['Stub\\', ',)'], ['', ')'], $lines);
}

/** Declares the classes of these files under the namespace Stub. */
function loadStubs(string ...$files): void
{
    Phaenon\Concurrent\Scope::run(fn () => null);
    foreach ($files as $file) {
        $source = file_get_contents(__DIR__ . "/../../stubs/$file.php");
        eval(str_replace(['<?php', "\nnamespace "], ['', "\nnamespace Stub\\"], $source));
    }
}

/** Names each stub that has been loaded, and its differences. */
function compareStubs(): void
{
    $stubs = preg_grep('/^Stub/', [...get_declared_classes(), ...get_declared_interfaces()]);
    sort($stubs);
    foreach ($stubs as $stub) {
        $name = substr($stub, strlen('Stub\\'));
        echo $name, "\n";
        foreach (array_diff(api($stub), api($name)) as $line) {
            echo "  only in the stub: $line\n";
        }
        foreach (array_diff(api($name), api($stub)) as $line) {
            echo "  not in the stub: $line\n";
        }
    }
}
