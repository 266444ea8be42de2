<?php

// Turns Reflection into source text, for the generated files in stubs/ and for the tests that check stubs/.

declare(strict_types=1);

namespace Phaenon\Tools;

use Phaenon\Internal\Runtime;
use ReflectionFunction;
use ReflectionFunctionAbstract;
use ReflectionParameter;

const HOOKED = 'phasync\\hooked\\';

function parameter(ReflectionParameter $parameter): string
{
    $default = match (true) {
        !$parameter->isOptional(), $parameter->isVariadic() => null,
        !$parameter->isDefaultValueAvailable() => 'null',
        // Reflection gives the default of an internal function as it was written, constants included.
        $parameter->getDeclaringFunction()->isInternal() => substr(explode(' = ', (string) $parameter, 2)[1], 0, -2),
        default => json_encode($parameter->getDefaultValue()),
    };

    // An optional parameter without a default gets null here, which PHP 8.4 wants declared.
    $isMadeNullable = $default === 'null' && !$parameter->allowsNull();

    return ltrim("{$parameter->getType()}" . ($isMadeNullable ? '|null ' : ' '))
        . ($parameter->isPassedByReference() ? '&' : '')
        . ($parameter->isVariadic() ? '...' : '')
        . "\$$parameter->name"
        . ($default === null ? '' : " = $default");
}

/** The declaration up to its opening brace, in PSR-12 style. */
function declaration(ReflectionFunctionAbstract $function): string
{
    $parameters = array_map(parameter(...), $function->getParameters());
    $start = "function {$function->getShortName()}(";
    $end = $function->hasReturnType() ? "): {$function->getReturnType()}" : ')';
    $end = str_replace('?false', 'false|null', $end);
    $line = $start . implode(', ', $parameters) . $end;
    $text = strlen($line) <= 120 ? "$line\n{" : "$start\n    " . implode(",\n    ", $parameters) . ",\n$end {";

    return preg_replace('/(?<=[(|? ])(?=[A-Z][a-z]\w*(\\\\\w+)*[ |\n])/', '\\\\', $text);
}

/** @return array<string, ReflectionFunction> Everything in phasync\hooked, by short name. */
function hookedFunctions(): array
{
    $functions = [];
    foreach (get_defined_functions()['internal'] as $name) {
        if (str_starts_with($name, HOOKED)) {
            $functions[substr($name, strlen(HOOKED))] = new ReflectionFunction($name);
        }
    }
    ksort($functions);

    return $functions;
}

/** @return array<string, string> The catalog, less what phasync-babel refuses: a `callable` parameter. */
function babelMap(): array
{
    $map = [];
    // Before PHP 8.4 the last one is no twin, and so not in the catalog.
    foreach ([...Runtime::catalog(), 'request_parse_body'] as $name) {
        $types = array_map(
            fn (ReflectionParameter $parameter): string => (string) $parameter->getType(),
            (new ReflectionFunction(HOOKED . $name))->getParameters(),
        );
        if (!preg_grep('/\bcallable\b/', $types)) {
            $map[$name] = HOOKED . $name;
        }
    }
    ksort($map);

    return $map;
}
