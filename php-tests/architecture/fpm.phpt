--TEST--
Under PHP-FPM a worker runs scopes after requests that ended with tasks parked
--SKIPIF--
<?php
require __DIR__ . '/../support/fastcgi.php';
if (Phaenon\Tests\fpm_binary() === null) {
    die('skip this PHP has no php-fpm');
}
?>
--FILE--
<?php

namespace Phaenon\Tests;

use Phaenon\Concurrent\Scope;
use phasync\hooked;

require __DIR__ . '/../support/faults.php';

require __DIR__ . '/../support/fastcgi.php';

$fpm = start_fpm();
$working = script(<<<'PHP'
    [$reader, $writer] = pair();
    echo implode(' ', Scope::run(fn () => Scope::all([
        Scope::spawn(fn () => hooked\fread($reader, 10)),
        Scope::spawn(fn () => hooked\usleep(5000) ?? fwrite($writer, 'read')),
        Scope::spawn(fn () => hooked\exec('echo ran')),
    ])));
    echo ', cancelled: ', cancel(fn () => hooked\sleep(100));
    echo ', worker ', getmypid(), ' has ', count(children()), ' children and ', open_descriptors(), ' descriptors';
    PHP);
$ending = fn ($how) => script(<<<PHP
    \$ends = pair();
    Scope::run(function () use (\$ends) {
        Scope::spawn(fn () => hooked\\fgets(\$ends[0]));
        Scope::spawn(fn () => hooked\\sleep(100));
        Scope::spawn(fn () => hooked\\shell_exec('exec sleep 30'));
        Scope::spawn(function () { $how; });
        Scope::sleep(100);
    });
    PHP);

fastcgi($fpm, $working); // from now on opcache, if it is there, needs no descriptor for the script
echo $first = fastcgi($fpm, $working), "\n";
$endings = [
    'eval("function twice() {} function twice() {}")',
    'exit("bye")',
    'throw new \Exception("boom")',
    'set_time_limit(1); for (;;)',
];
foreach ($endings as $how) {
    echo strtok(fastcgi($fpm, $ending($how)), "\n"), "\n";
    echo ($next = fastcgi($fpm, $working)) === $first ? 'the same worker is as before' : $next, "\n";
}
?>
--EXPECTF--
read 4 ran, cancelled: cancelled, worker %d has 0 children and %d descriptors
Fatal error: Cannot redeclare %s
the same worker is as before
bye
the same worker is as before
Fatal error: Uncaught Exception: boom in script:%d
the same worker is as before
Fatal error: Maximum execution time of 1 second exceeded in script on line %d
the same worker is as before
