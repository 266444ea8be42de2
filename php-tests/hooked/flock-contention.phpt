--TEST--
50 tasks contending for one flock all get it promptly, one at a time
--FILE--
<?php

namespace Phaenon\Tests;

use Phaenon\Concurrent\Scope;
use phasync\hooked;

require __DIR__ . '/../support/faults.php';

touch($path = scratch_path());
$inside = $most = 0;
$contend = function () use ($path, &$inside, &$most) {
    hooked\flock($file = fopen($path, 'r'), LOCK_EX);
    $most = max($most, ++$inside);
    hooked\usleep(1000);
    $inside--;
    return true; // dropping the file unlocks it
};
$all = fn () => count(Scope::run(fn () => Scope::map(range(1, 50), $contend), timeout: 10));
echo $all(), " got it, at most $most at a time\n";

$other = proc_open(php_command(script("flock(\$file = fopen('$path', 'r'), LOCK_EX); echo 1; fgets(STDIN);")), [
    ['pipe', 'r'], ['pipe', 'w'],
], $pipes);
fgetc($pipes[1]);
Scope::run(function () use ($all, $pipes, &$most) {
    $waiting = parked($all);
    Scope::sleep(0.01);
    echo 'other locks and lookups go on: ', show([
        hooked\flock(tmpfile(), LOCK_EX),
        is_resource(hooked\stream_socket_client('udp://localhost:' . parse_url(listen('udp')[1], PHP_URL_PORT))),
    ]), "\n";
    fclose($pipes[0]);
    echo "behind another process {$waiting->await()} got it, at most $most at a time\n";
});
proc_close($other);

flock($holder = fopen($path, 'r'), LOCK_EX);
Scope::run(function () use ($path, $holder) {
    $files = array_map(fn () => fopen($path, 'r'), range(1, 50));
    $readers = array_map(fn ($file) => parked(fn () => hooked\flock($file, LOCK_SH)), $files);
    flock($holder, LOCK_UN);
    echo count(array_keys(Scope::all($readers), 'true')), " share it\n";
}, timeout: 10);
?>
--EXPECT--
50 got it, at most 1 at a time
other locks and lookups go on: [true,true]
behind another process 50 got it, at most 1 at a time
50 share it
