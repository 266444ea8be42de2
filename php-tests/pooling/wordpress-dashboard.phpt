--TEST--
The admin page of WordPress gives the same panels under PHP-FPM, however it is run
--SKIPIF--
<?php
require __DIR__ . '/../support/pages.php';
needsFpm();
require __DIR__ . '/../support/wordpress.php';
needsWordPress();
?>
--FILE--
<?php
require __DIR__ . '/../support/pages.php';
require __DIR__ . '/../support/wordpress.php';
$site = installWordPress();
putenv('DASHBOARD_API=' . Server::http()->url('/after/10'));
$fpm = Phaenon\Tests\start_fpm();
foreach (['in a scope', 'with the package'] as $way) {
    $way === 'with the package' && installDropIn($site);
    $response = Phaenon\Tests\fastcgi($fpm, adminScript($site, $way));
    show($way, array_slice(json_decode($response) ?? [0, $response], 1));
}
?>
--EXPECT--
in a scope: ["users orders revenue stock rates weather news","wpdb"]
with the package: ["users orders revenue stock rates weather news","Phaenon\\WordPress\\Database"]
