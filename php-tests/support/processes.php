<?php

declare(strict_types=1);

namespace Phaenon\Tests;

require_once __DIR__ . '/common.php';

/** The shell command that becomes this PHP, so that a signal to the process reaches it. */
function php_command(string ...$arguments): string
{
    return 'exec ' . php_words(...$arguments);
}

/** Saves code as a script that sees Scope, the support code and the hooked names as `hooked\...`. */
function script(string $code): string
{
    $support = var_export(__DIR__ . '/faults.php', true);
    $head = "namespace Phaenon\\Tests; use Phaenon\\Concurrent\\Scope, phasync\\hooked; require_once $support;";
    file_put_contents($path = scratch_path() . '.php', "<?php $head $code");
    return $path;
}

/** Runs code in a PHP of its own, and returns all that it printed, followed by how it ended. */
function run_script(string $code, string ...$options): string
{
    $path = script($code);
    $log = scratch_path();
    $descriptors = [['null'], ['file', $log, 'a'], ['file', $log, 'a']];
    $process = proc_open(php_command(...[...$options, $path]), $descriptors, $pipes);
    $status = [];
    $ended = eventually(function () use ($process, &$status): bool {
        return !($status = proc_get_status($process))['running'];
    });
    if (!$ended) {
        proc_terminate($process, 9);
    }
    $end = $ended ? ($status['signaled'] ? "signal {$status['termsig']}" : "exit {$status['exitcode']}") : 'hung';
    return str_replace($path, 'script', file_get_contents($log)) . "[$end]\n";
}

/** Waits for a condition that no descriptor reports. The limit is there only to end a failing test. */
function eventually(\Closure $condition): bool
{
    for ($limit = time() + 25; !($met = $condition()) && time() < $limit;) {
        usleep(2000);
    }
    return (bool) $met;
}

/** @return list<int> the children of this process, zombies included */
function children(): array
{
    $all = array_map(fn (string $path): int => (int) basename($path), glob('/proc/[0-9]*'));
    return array_values(array_filter($all, fn (int $pid): bool => (int) (process_status($pid)[1] ?? 0) === getmypid()));
}

/** A failed look-up or fork gives 1, 0 or -1, which posix_kill() would take for init, our group or every process. */
function signal_process(int $pid, int $signal): bool
{
    return $pid > 1 ? posix_kill($pid, $signal) : throw new \ValueError("$pid is not a process of this test");
}

function is_running(int $pid): bool
{
    return (process_status($pid)[0] ?? 'Z') !== 'Z';
}

/** @return list<string> the state, the parent and the later fields of /proc/PID/stat; none if it is gone */
function process_status(int $pid): array
{
    $stat = @file_get_contents("/proc/$pid/stat");
    return $stat ? explode(' ', substr($stat, strrpos($stat, ')') + 2)) : [];
}

function open_descriptors(): int
{
    return count(scandir('/proc/self/fd'));
}

/** A fresh path in a directory that is removed when the process that made it ends. */
function scratch_path(): string
{
    static $directory = null, $count = 0;
    $directory ??= scratch_directory();
    return "$directory/" . ++$count;
}
