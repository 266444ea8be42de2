<?php

// Brings the table of docs/plain-calls.md up to date. `make table` runs it.

declare(strict_types=1);

require __DIR__ . '/cooperating.php';

$page = __DIR__ . '/../docs/plain-calls.md';
file_put_contents($page, Phaenon\Tools\withTable(file_get_contents($page)));
