<?php

use Amp\CancelledException;
use Amp\TimeoutException;
use Phaenon\Concurrent\Scope;

require_once __DIR__ . '/common.php';

// Longer than any test may take: a sleep that only cancellation ends.
const NEVER = 3600;

/** The exception and its `previous` chain. */
function chain(?Throwable $error): array
{
    for ($chain = []; $error !== null; $error = $error->getPrevious()) {
        if (isset($chain[spl_object_id($error)])) {
            exit("the previous chain is a cycle\n");
        }
        $chain[spl_object_id($error)] = $error;
    }
    return array_values($chain);
}

function caught(Closure $code): ?Throwable
{
    try {
        $code();
        return null;
    } catch (Throwable $error) {
        return $error;
    }
}

/** Prints what the code returned, or the chain that it threw. */
function report(string $label, Closure $code): void
{
    try {
        $text = json_encode($code());
    } catch (Throwable $error) {
        $text = 'throws ' . implode(' < ', array_map(fn ($link) => match (true) {
            $link instanceof CancelledException => 'Cancelled',
            $link instanceof TimeoutException => 'Timeout',
            default => $link::class . "({$link->getMessage()})",
        }, chain($error)));
    }
    echo "$label: $text\n";
}

/** A task that waits until it is cancelled, and says so. */
function stuck(string $name): Closure
{
    return function () use ($name) {
        try {
            Scope::sleep(NEVER);
        } catch (CancelledException $cancelled) {
            echo "$name is cancelled\n";
            throw $cancelled;
        }
    };
}

/** A task that lets the others run a number of times, then returns the result or throws it. */
function later(int $yields, mixed $result): Closure
{
    return function () use ($yields, $result) {
        for ($i = 0; $i < $yields; $i++) {
            Scope::sleep(0);
        }
        return $result instanceof Throwable ? throw $result : $result;
    };
}
