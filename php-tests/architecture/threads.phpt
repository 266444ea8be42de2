--TEST--
Threads run scopes side by side, request after request, also after a restart
--SKIPIF--
<?php
require __DIR__ . '/../support/hosts.php';
PHP_ZTS || die('skip this PHP has no threads');
Phaenon\Tests\needs_host('embed');
?>
--FILE--
<?php
namespace Phaenon\Tests;

require __DIR__ . '/../support/hosts.php';

hosted_page();
putenv('PAGE_ARRIVALS=' . scratch_path());
putenv('PAGE_THREADS=4');
$output = embed(__DIR__ . '/../support/threaded-page.php', starts: 2, threads: 4, requests: 2);
foreach (array_count_values(explode("\n", trim($output))) as $line => $count) {
    echo "$count times: $line\n";
}
?>
--EXPECT--
16 times: sqlite, postgres, curl, sleep, socket
1 times: status 0
