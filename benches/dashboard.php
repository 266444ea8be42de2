<?php

// The wall time of examples/dashboard.php under PHP-FPM. Fails above 1.2 times its slowest call.
// Usage: make bench-dashboard

declare(strict_types=1);

use function Phaenon\Tests\{fastcgi, start_fpm};

require __DIR__ . '/../php-tests/support/pages.php';

const TARGET = 1.2;

$site = Site::start();
putenv('DASHBOARD_API=' . Server::http()->url('/after/100'));
$fpm = start_fpm();
$medians = [];
foreach (['one call', 'in turn', 'in a scope', 'with the package'] as $way) {
    $page = dashboardScript($site, $way);
    $times = array_map(fn (): float => json_decode(fastcgi($fpm, $page), flags: JSON_THROW_ON_ERROR)[0], range(1, 21));
    sort($times);
    $medians[$way] = $times[10];
    printf("%-17s %4.0f ms  %.2fx\n", $way, $times[10], $times[10] / $medians['one call']);
}
exit((int) ($medians['with the package'] > TARGET * $medians['one call']));
