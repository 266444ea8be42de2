--TEST--
The hand-written stubs declare exactly the public API that Reflection reports
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../../tools/signatures.php';

function api(string $name): array
{
    $class = new ReflectionClass($name);
    $parent = is_subclass_of($name, Exception::class) ? Exception::class : stdClass::class;
    $lines = [
        implode(' ', Reflection::getModifierNames($class->getModifiers() & ReflectionClass::IS_FINAL)),
        ($class->isInterface() ? 'interface' : 'class') . " extends $parent",
        'implements ' . implode(', ', preg_grep('/\\\\/', $class->getInterfaceNames())),
    ];
    foreach ($class->getMethods(ReflectionMethod::IS_PUBLIC) as $method) {
        $magic = str_starts_with($method->name, '__') && !($method->isConstructor() && $method->getParameters());
        if ($method->class !== $parent && !$magic && !str_contains((string) $method->getDocComment(), '@internal')) {
            $declaration = strtr(Phaenon\Tools\declaration($method), [
                "\\$name" => 'self',
                '\Traversable|array' => 'iterable',
            ]);
            $lines[] = ($method->isStatic() ? 'static ' : '') . preg_replace('/\s+/', '', $declaration);
        }
    }
    return str_replace(['Stub\\', ',)'], ['', ')'], $lines);
}

Scope::run(fn () => null);
foreach (['amp', 'Pool', 'Scope'] as $file) {
    $source = file_get_contents(__DIR__ . "/../../stubs/$file.php");
    eval(str_replace(['<?php', "\nnamespace "], ['', "\nnamespace Stub\\"], $source));
}

$source = file_get_contents(__DIR__ . '/../../stubs/request.php');
eval(preg_replace(['/<\?php/', '/^namespace .*\{/m'], ['', 'namespace Stub { use Closure;'], $source));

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
?>
--EXPECT--
Amp\Cancellation
Amp\CancelledException
Amp\CompositeCancellation
Amp\DeferredCancellation
Amp\Future
Amp\NullCancellation
Amp\TimeoutCancellation
Amp\TimeoutException
Phaenon\Concurrent\Pool
Phaenon\Concurrent\Scope
Scope
