--TEST--
Under PHP-FPM, requests of our own leave the real one, and the next, as they were
--SKIPIF--
<?php

require __DIR__ . '/../support/fastcgi.php';
Phaenon\Tests\fpm_binary() ?? die('skip this PHP has no php-fpm');
?>
--FILE--
<?php

require __DIR__ . '/../support/faults.php';
require __DIR__ . '/../support/fastcgi.php';

$fpm = Phaenon\Tests\start_fpm();
for ($round = 0; $round < 2; $round++) {
    echo preg_replace('/\n+/', "\n", trim(Phaenon\Tests\fastcgi($fpm, __DIR__ . '/pages/nested.php'))), "\n";
}
?>
--EXPECTF--
"PHPSESSID" "fpm-fcgi" ["outer","test"] ["X-Outer: 1"]
Fatal error: Cannot %s
"PHPSESSID" "fpm-fcgi" ["outer","test"] ["X-Outer: 1"]
Fatal error: Cannot %s
