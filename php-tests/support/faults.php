<?php

declare(strict_types=1);

namespace Phaenon\Tests;

use Amp\CancelledException;
use Amp\DeferredCancellation;
use Amp\Future;
use Phaenon\Concurrent\Scope;

require_once __DIR__ . '/processes.php';
require_once __DIR__ . '/streams.php';
require_once __DIR__ . '/relay.php';

/** What a call returned or threw, as text. */
function outcome(\Closure $call): string
{
    try {
        return show($call());
    } catch (CancelledException) {
        return 'cancelled';
    } catch (\Throwable $error) {
        return $error::class . (str_contains($error->getMessage(), 'stream resource') ? ' (closed stream)' : '');
    }
}

/**
 * Spawns a call and returns when it is parked.
 *
 * @return Future<string> its outcome
 */
function parked(\Closure $call): Future
{
    $task = Scope::spawn(fn () => outcome($call));
    Scope::sleep(0);
    if ($task->isComplete()) {
        echo 'DID NOT PARK: ', $task->await(), "\n";
    }
    return $task;
}

/** The outcome of a call whose scope is cancelled once the call is parked and $first has returned. */
function cancel(\Closure $call, ?\Closure $first = null): string
{
    $source = new DeferredCancellation();
    return Scope::run(function () use ($call, $first, $source): string {
        $task = parked($call);
        $first && $first();
        $source->cancel();
        return $task->await();
    }, cancellation: $source->getCancellation());
}

/** Makes a call in a task, and tells its outcome and whether a sibling ran before it was over. */
function beside_sibling(\Closure $call): string
{
    return Scope::run(fn () => Scope::spawn(function () use ($call): string {
        $sibling = Scope::spawn(fn () => null);
        return outcome($call) . ($sibling->isComplete() ? ', sibling ran' : ', blocked');
    })->await());
}

/** Writes until the kernel takes no more, and returns the number of bytes. */
function fill(mixed $stream): int
{
    $written = fwrite(non_blocking($stream), str_repeat('.', FLOOD));
    stream_set_blocking($stream, true);
    return $written;
}

/** Whether PHP takes the stream to be blocking, and no descriptor that the process holds says otherwise. */
function is_blocking(mixed $stream): bool
{
    foreach (array_filter(glob('/proc/self/fdinfo/*'), 'file_exists') as $path) {
        $found = preg_match('/^flags:\s+(\d+).*^ino:\s+(\d+)/ms', file_get_contents($path), $fields);
        if ($found && (int) $fields[2] === fstat($stream)['ino'] && octdec($fields[1]) & 0o4000) {
            return false;
        }
    }
    return stream_get_meta_data($stream)['blocked'];
}

/** Prints a case's result once if it is the same on all transports, and else for each group of them. */
function on_each(array $transports, array $cases): void
{
    foreach ($cases as $name => $case) {
        $results = [];
        foreach ($transports as $transport) {
            $results[Scope::run(fn () => $case(...pair($transport)), timeout: 10)][] = $transport;
        }
        foreach ($results as $result => $where) {
            echo $name, count($results) > 1 ? ' (' . implode(' ', $where) . ')' : '', ": $result\n";
        }
    }
}
