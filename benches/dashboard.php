<?php

// The wall time of examples/dashboard.php and examples/wordpress-dashboard.php under PHP-FPM.
// Fails if either takes more than 1.2 times its slowest call with its package.
// Usage: make bench-dashboard

declare(strict_types=1);

use function Phaenon\Tests\{fastcgi, start_fpm};

require __DIR__ . '/../php-tests/support/pages.php';
require __DIR__ . '/../php-tests/support/wordpress.php';

const TARGET = 1.2;

/**
 * Prints the median of each way, and says whether the last is within the target.
 *
 * @param Closure(string): string $script Gives the file that runs the page in that way.
 */
function measure(string $title, string $api, Closure $script): bool
{
    echo "$title\n";
    putenv("DASHBOARD_API=$api");
    $fpm = start_fpm();
    $medians = [];
    foreach (['one call', 'in turn', 'in a scope', 'with the package'] as $way) {
        $page = $script($way);
        $time = fn (): float => json_decode(fastcgi($fpm, $page), flags: JSON_THROW_ON_ERROR)[0];
        $times = array_map($time, range(1, 21));
        sort($times);
        $medians[$way] = $times[10];
        printf("  %-17s %4.0f ms  %.2fx\n", $way, $times[10], $times[10] / $medians['one call']);
    }
    return $medians['with the package'] <= TARGET * $medians['one call'];
}

$origin = Server::http();
$site = Site::start();
$laravel = measure('Laravel', $origin->url('/after/100'), fn (string $way): string => dashboardScript($site, $way));
$site = installWordPress();
$wordpress = measure('WordPress', $origin->url('/after/200'), function (string $way) use ($site): string {
    $way === 'with the package' && installDropIn($site);
    return adminScript($site, $way);
});
exit((int) !($laravel && $wordpress));
