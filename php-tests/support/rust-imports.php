<?php

/** The paths in a `use` tree, each by the name that it binds. */
function usedPaths(string $tree, array $prefix = []): array
{
    $paths = [];
    preg_match_all('/([\w:]*)(?:\s+as\s+(\w+)|(\{(?:[^{}]|(?3))*+\}))?/', $tree, $branches, PREG_SET_ORDER);
    foreach (array_filter($branches, fn ($branch) => $branch[0] !== '') as $branch) {
        $path = [...$prefix, ...array_diff(explode('::', $branch[1]), ['', 'self'])];
        $paths += isset($branch[3])
            ? usedPaths(substr($branch[3], 1, -1), $path)
            : [$branch[2] ?? end($path) => $path];
    }
    return $paths;
}

/**
 * For each file, those that define what it names. A `pub use` only leads there, and is no import itself.
 *
 * @param array<string, string> $sources by their path under src/
 */
function rustImports(array $sources): array
{
    $modules = [];
    foreach ($sources as $file => $code) {
        $code = preg_replace('~\'\\\\?.\'|"(?:[^"\\\\]|\\\\.)*"|//[^\n]*|#\[cfg\(test\)\]\s*mod tests.*~s', '', $code);
        $module = ['file' => $file, 'names' => [], 'paths' => []];
        $code = preg_replace_callback('/\b(pub(?:\([^)]*\))? )?use ([^;]*);/', function ($use) use (&$module) {
            $module['names'] += $paths = usedPaths($use[2]);
            array_push($module['paths'], ...$use[1] ? [] : array_values($paths));
        }, $code);
        preg_match_all('/(?<![\w:])\w+(?:::\w+)+|(?<![\w:.])[a-zA-Z]\w*(?=[(<{ ])/', $code, $inline);
        $module['inline'] = array_map(fn ($path) => explode('::', $path), array_unique($inline[0]));
        $modules[preg_replace('~(^lib|/mod)?\.rs$~', '', $file)] = $module;
    }

    // The module that a path ends in, and whether the path names an item there.
    $follow = function (string $at, array $path) use (&$follow, $modules): array {
        foreach ($path as $index => $name) {
            $child = ltrim("$at/$name", '/');
            $leadsTo = $modules[$at]['names'][$name] ?? null;
            $isItem = $index === count($path) - 1 && $leadsTo !== null;
            if ($name === 'crate' || $name === 'super') {
                $at = $name === 'crate' ? '' : trim(dirname("/$at"), '/');
            } elseif (isset($modules[$child]) && !$isItem) {
                $at = $child;
            } elseif ($leadsTo !== null && $leadsTo !== [$name]) {
                return $follow($at, [...$leadsTo, ...array_slice($path, $index + 1)]);
            } else {
                // What is at the top of the crate is a macro, and what a path begins with is another crate's.
                return [$at, $index > 0 && $at !== ''];
            }
        }
        return [$at, false];
    };

    $imports = [];
    foreach ($modules as $name => ['file' => $file, 'paths' => $paths, 'inline' => $inline]) {
        $ends = array_map(fn ($path) => $follow($name, $path), [...$paths, ...$inline]);
        $imported = array_map(fn ($end) => $modules[$end[0]]['file'], array_filter($ends, fn ($end) => $end[1]));
        $imports[$file] = array_values(array_diff(array_unique($imported), [$file]));
    }
    return $imports;
}

/** Each group of files that all lead to each other, as their sorted names. */
function rings(array $imports): array
{
    $reached = [];
    foreach ($imports as $file => $pending) {
        for ($reached[$file] = []; ($next = array_pop($pending)) !== null;) {
            if (!isset($reached[$file][$next])) {
                $reached[$file][$next] = true;
                array_push($pending, ...$imports[$next]);
            }
        }
    }
    $rings = [];
    foreach ($reached as $file => $others) {
        $ring = array_filter(array_keys($others), fn ($other) => isset($reached[$other][$file]));
        sort($ring);
        $rings[] = implode(' ', $ring);
    }
    return array_values(array_unique(array_filter($rings)));
}
