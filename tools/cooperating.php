<?php

// The table of docs/plain-calls.md, from the catalog of the loaded extension.

declare(strict_types=1);

namespace Phaenon\Tools;

const TABLE = '/(?<=\| PHP extension \| Cooperates \|\n\|---\|---\|\n)(\|.*\n)*/';

/** A client library has so many functions that its prefix says more. */
const MOST_LISTED = 10;

/** @return array<string, list<string>> by extension */
function cooperating(): array
{
    ob_start();
    (new \ReflectionExtension('phaenon'))->info();
    preg_match('/^Plain calls => (.*)/m', ob_get_clean(), $row);
    $names = [];
    // Before PHP 8.4 this one has only its hooked name.
    foreach (array_diff(explode(', ', $row[1]), ['request_parse_body']) as $name) {
        $name = explode('::', $name)[0];
        $reflection = function_exists($name) ? new \ReflectionFunction($name) : new \ReflectionClass($name);
        $names[strtolower($reflection->getExtensionName())][$reflection->name] = $reflection->name;
    }
    foreach (array_diff_key($names, ['standard' => 0]) as $extension => $all) {
        $functions = array_filter($all, function_exists(...));
        if (\count($functions) > MOST_LISTED) {
            $names[$extension] = [strtok(reset($functions), '_') . '_*', ...array_diff($all, $functions)];
        }
    }

    return array_map(array_values(...), $names);
}

/** `$page` with all that cooperates in its table. What this PHP lacks stays there. */
function withTable(string $page): string
{
    preg_match(TABLE, $page, $table);
    preg_match_all('/^\| (\S+) \| `(.*)` \|$/m', $table[0], $rows);
    $listed = array_map(fn (string $row): array => explode('`, `', $row), array_combine($rows[1], $rows[2]));
    $isLacking = fn (string $name): bool => !function_exists($name) && !class_exists($name, false);
    $all = array_merge_recursive(array_map(fn (array $it) => array_filter($it, $isLacking), $listed), cooperating());
    ksort($all);
    $text = '';
    foreach ($all as $extension => $names) {
        sort($names, SORT_STRING | SORT_FLAG_CASE);
        $text .= "| $extension | `" . implode('`, `', array_unique($names)) . "` |\n";
    }

    return preg_replace_callback(TABLE, fn (): string => $text, $page);
}
