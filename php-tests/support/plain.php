<?php

/** What the tests of plain calls share. */

use Amp\CancelledException;
use Amp\TimeoutException;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/servers.php';

function show(string $label, mixed $value): void
{
    echo $label, ': ', is_string($value) ? $value : json_encode($value, JSON_UNESCAPED_SLASHES), "\n";
}

/** Prints nothing unless the rule is broken. */
function rule(string $name, mixed $actual, mixed $expected): void
{
    $actual === $expected || show("BROKEN $name", $actual);
}

/** The call's value or exception, and the warnings that it raised. */
function outcome(Closure $call): array
{
    $warnings = [];
    set_error_handler(function ($level, $message) use (&$warnings) {
        $warnings[] = "$level $message";
    });
    try {
        return [$call(), $warnings];
    } catch (Throwable $error) {
        return [$error::class . ': ' . $error->getMessage(), $warnings];
    } finally {
        restore_error_handler();
    }
}

/** Runs the call natively and in a task. It reports whether they agree, and whether a sibling ran meanwhile. */
function likeNative(Closure $call): string
{
    $native = outcome($call);
    $siblingRan = false;
    [[$inTask, $overlapped]] = together(
        function () use ($call, &$siblingRan) {
            return [outcome($call), $siblingRan];
        },
        function () use (&$siblingRan) {
            $siblingRan = true;
        },
    );
    if ($native !== $inTask) {
        return 'differs: ' . var_export([$native, $inTask], true);
    }
    return $overlapped ? 'native, cooperates' : 'native';
}

/** Runs a call that would wait for long under a short deadline. */
function underDeadline(Closure $call): string
{
    try {
        return 'returned ' . json_encode(Scope::run(fn () => together($call), timeout: 0.2));
    } catch (Exception $error) {
        // A library may have wrapped it.
        while (!$error instanceof CancelledException) {
            $error = $error->getPrevious() ?? throw $error;
        }
        return $error->getPrevious() instanceof TimeoutException ? 'timed out' : "cancelled: $error";
    }
}

/** The class of what the call throws, or else its value. */
function thrown(Closure $call): mixed
{
    try {
        return $call();
    } catch (Throwable $error) {
        return $error::class;
    }
}
