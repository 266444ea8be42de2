<?php

use Phaenon\Concurrent\Scope;

const TABLE_COLUMNS = ['Overlaps', "Each task's own", 'Takes turns'];

/**
 * Runs `$code($wait, $name)` in two tasks, and says whether the second got to its wait while the first was in its own.
 *
 * @param array<string, mixed> $results what each returned
 */
function overlapping(Closure $code, ?array &$results = null): bool
{
    $inside = $most = 0;
    $wait = function () use (&$inside, &$most): void {
        $most = max($most, ++$inside);
        // The other task may have to ask a server first.
        for ($tries = 0; $most < 2 && $tries < 100; $tries++) {
            usleep(3000);
        }
        usleep(1);
        $inside--;
    };
    $results = Scope::map(['a' => 'a', 'b' => 'b'], fn (string $name) => $code($wait, $name));
    return $most > 1;
}

/** Runs the cases of one row of the table in docs/existing-code.md. */
function failedCases(array $row): string
{
    $failed = [];
    foreach (TABLE_COLUMNS as $column) {
        foreach ($row[$column] ?? [] as $phrase => $case) {
            $case() === true || $failed[] = "$column: $phrase\n";
        }
    }
    return implode($failed) ?: "all hold\n";
}
