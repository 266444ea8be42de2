--TEST--
The dashboard example gives the same panels under PHP-FPM, however it is run
--SKIPIF--
<?php
require __DIR__ . '/../support/pages.php';
needsFpm();
Site::needs('Illuminate', 'GuzzleHttp');
?>
--FILE--
<?php
require __DIR__ . '/../support/pages.php';
$site = Site::start();
putenv('DASHBOARD_API=' . Server::http()->url('/after/10'));
$fpm = Phaenon\Tests\start_fpm();
foreach (['in turn', 'in a scope', 'with the package'] as $way) {
    $response = Phaenon\Tests\fastcgi($fpm, dashboardScript($site, $way));
    show($way, json_decode($response)[1] ?? $response);
}
?>
--EXPECT--
in turn: ["rates","weather","news","users","orders","refunds","revenue","stock","tickets"]
in a scope: ["rates","weather","news","users","orders","refunds","revenue","stock","tickets"]
with the package: ["rates","weather","news","users","orders","refunds","revenue","stock","tickets"]
