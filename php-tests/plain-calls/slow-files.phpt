--TEST--
fsync(), and reads and writes on a FUSE mount, wait on another thread
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['posix', 'pcntl'], ['bindfs']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

use function Phaenon\Tests\{scratch_path, signal_process};

require __DIR__ . '/../support/plain.php';
require __DIR__ . '/../support/processes.php';

$local = fopen($path = scratch_path(), 'w+');
show('local', likeNative(fn () => [file_put_contents($path, 'text'), file_get_contents($path)]));
show('fsync', likeNative(fn () => [fwrite($local, 'text'), fsync($local), fdatasync($local)]));
show('fsync, in memory', likeNative(fn () => fsync(fopen('php://memory', 'w'))));

$fuse = Server::fuse();
[$source, $mount] = ["$fuse->directory/source", "$fuse->directory/mount"];
$signal = fn ($signal) => signal_process((int) file_get_contents("$fuse->directory/pid"), $signal);
try {
    $text = str_repeat("a line\n", 30_000);
    show('whole', likeNative(fn () => [file_put_contents("$mount/a", $text), md5(file_get_contents("$mount/a"))]));
    show('a bad write', likeNative(fn () => fwrite(fopen("$mount/a", 'r'), 'text')));

    $file = fopen("$mount/b", 'a+');
    together(...array_map(fn ($letter) => fn () => fwrite($file, "$letter\n") && fflush($file), ['x', 'y', 'z']));
    show('shared', file_get_contents("$source/b") === "x\ny\nz\n");

    rewind($file);
    $signal(SIGSTOP);
    show('a mount that hangs', underDeadline(fn () => fgets($file)));
    show('nothing is lost', together(fn () => fgets($file), fn () => Scope::sleep(0.02) ?? $signal(SIGCONT)));
    fclose($file);
    file_put_contents("$mount/code.php", '<?php return 1;');
    show('include', likeNative(fn () => include "$mount/code.php"));
} finally {
    $signal(SIGCONT);
}
?>
--EXPECTF--
local: native
fsync: native, cooperates
fsync, in memory: native
whole: native, cooperates
a bad write: native, cooperates
shared: true
a mount that hangs: timed out
nothing is lost: ["x\n",true]
include: native
