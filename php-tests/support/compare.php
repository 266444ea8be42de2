<?php

declare(strict_types=1);

namespace Phaenon\Tests;

use Phaenon\Concurrent\Scope;

require_once __DIR__ . '/processes.php';
require_once __DIR__ . '/streams.php';
require_once __DIR__ . '/relay.php';
require_once __DIR__ . '/link.php';

const HOOKED = 'phasync\hooked\\';

/** Transports. `high` is TCP on a descriptor above 1023; `filtered` and `wrapped` are layers over TCP. */
const SOCKETS = ['tcp', 'unix', 'tls', 'high'];
const DIRECT = [...SOCKETS, 'pipe', 'fifo'];
const STREAMS = [...DIRECT, 'filtered', 'wrapped'];

/** Steps for a Link. */
const CLOSE = ['close'];
const PAUSE = ['pause', 5000];
const DRAIN = ['receive'];

/**
 * Runs each case with PHP's functions, with their twins in a task, and with the twins outside a scope. Prints the
 * native result, and any way in which the others differ: result, output, warnings, stream state, bytes delivered.
 *
 * A case asks for what it needs by parameter name: $source, $sink and $peer are Links, $hold is a shell command
 * that waits, and any other name is the function of that name. In a task, only a sibling ends $hold and
 * Link::later(), and a case whose name starts with "waiting" or "timeout" must let that sibling run.
 * Tests set phaenon.plain_calls=0, so that nothing but a twin can do so.
 *
 * @param list<string> $transports
 * @param array<string, \Closure> $cases
 */
function compare(array $transports, array $cases): void
{
    foreach ($cases as $name => $case) {
        $results = [];
        foreach ($transports ?: [''] as $transport) {
            $native = observe($case, $transport, '');
            $siblingRan = false;
            $task = function () use ($case, $transport, &$siblingRan): array {
                return observe($case, $transport, HOOKED, $siblingRan);
            };
            $twins = ['in a task' => Scope::run(fn () => Scope::spawn($task)->await())];
            $twins['outside a scope'] = observe($case, $transport, HOOKED);
            foreach ($twins as $where => $hooked) {
                foreach ($native as $key => $seen) {
                    if ($seen !== $hooked[$key]) {
                        printf("$name, $transport, $where: $key is %s, NOT %s\n", show($hooked[$key]), show($seen));
                    }
                }
            }
            if (!$siblingRan && preg_match('/^(waiting|timeout)/', $name)) {
                echo "BLOCKED $name, $transport\n";
            }
            $results[summary($native)][] = $transport;
        }
        foreach ($results as $summary => $where) {
            echo $name, count($results) > 1 ? ' (' . implode(' ', $where) . ')' : '', ": $summary\n";
        }
    }
}

/** Runs a case once. Given $siblingRan, it spawns the sibling, and reports whether that ran before the case ended. */
function observe(\Closure $case, string $transport, string $namespace, ?bool &$siblingRan = null): array
{
    $inTask = $siblingRan !== null;
    $flag = scratch_path();
    $hold = $inTask ? "timeout 5 sh -c 'until [ -e $flag ]; do sleep 0.01; done'" : 'sleep 0.02';
    $arguments = [];
    foreach (array_column((new \ReflectionFunction($case))->getParameters(), 'name') as $name) {
        $arguments[$name] = match ($name) {
            'source', 'sink', 'peer' => new Link($name, $transport, $namespace, $inTask ? 5_000_000 : 10_000),
            'hold' => $hold,
            default => $namespace . $name,
        };
    }
    $links = array_filter($arguments, 'is_object');
    $seen = ['warnings' => []];
    $ended = false;
    $inTask && Scope::spawn(function () use ($links, $flag, &$ended, &$siblingRan): void {
        if ($siblingRan = !$ended) {
            touch($flag);
            array_map(fn (Link $link) => $link->release(), $links);
        }
    });

    set_error_handler(function (int $level, string $text, string $file, int $line) use (&$seen): void {
        // Ports, and how much of a flood the kernel took, vary from run to run.
        $seen['warnings'][] = [$level, preg_replace('/\d{5,}|\d+ bytes/', 'N', $text), basename($file), $line];
    });
    ob_start();
    try {
        $seen['result'] = plain($case(...$arguments));
    } catch (\Throwable $error) {
        $seen['result'] = $error::class;
        $frame = $error->getTrace()[0]['function'];
        $seen['error'] = [$error->getMessage(), basename($error->getFile()), $error->getLine(), $frame];
    }
    $ended = true;
    $seen['output'] = ob_get_clean();
    restore_error_handler();

    $state = array_flip(['timed_out', 'blocked', 'eof', 'unread_bytes']);
    foreach ($links as $role => $link) {
        $metadata = is_resource($link->stream) ? stream_get_meta_data($link->stream) : [];
        $seen[$role] = array_intersect_key($metadata, $state);
        $seen["$role received"] = $link->finish();
    }
    return $seen + ['error' => null];
}

/** Replaces resources, whose numbers differ from run to run, with their types. */
function plain(mixed $value): mixed
{
    if (is_array($value)) {
        return array_map(plain(...), $value);
    }
    return str_starts_with(gettype($value), 'resource') ? get_debug_type($value) : $value;
}

function summary(array $seen): string
{
    return implode(', ', array_filter([
        $seen['error'] ? $seen['result'] : show($seen['result']),
        $seen['output'] === '' ? '' : 'prints ' . show($seen['output']),
        isset($seen['sink received']) ? 'delivers ' . show($seen['sink received']) : '',
        ($seen['source']['timed_out'] ?? false) || ($seen['sink']['timed_out'] ?? false) ? 'timed out' : '',
        $seen['warnings'] ? 'warns' : '',
    ], 'strlen'));
}
