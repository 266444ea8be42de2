--TEST--
Running out of descriptors throws a catchable error that names the limit, or fails as natively
--EXTENSIONS--
posix
--FILE--
<?php

namespace Phaenon\Tests;

use Phaenon\Concurrent\Scope;
use phasync\hooked;

require __DIR__ . '/../support/faults.php';

$exhausted = function ($call) {
    for ($files = []; $file = @fopen('/dev/null', 'r');) {
        $files[] = $file;
    }
    try {
        return show(Scope::run($call, timeout: 20));
    } catch (\Error $error) {
        return preg_match('/RLIMIT_NOFILE|ulimit -n/', $error->getMessage()) ? 'names the limit' : $error->getMessage();
    }
};
posix_setrlimit(POSIX_RLIMIT_NOFILE, 100, (int) posix_getrlimit()['hard openfiles']);
[$reader, $writer] = pair();
[$server, $address] = listen();
$read = function () use ($reader, $writer) {
    Scope::spawn(fn () => fwrite($writer, 'a'));
    return hooked\fread($reader, 1);
};

echo 'the first wait: ', $exhausted($read), "\n";
echo 'with descriptors again: ', Scope::run($read), "\n";
echo 'a later wait: ', $exhausted($read), "\n";
echo 'connect: ', $exhausted(fn () => @hooked\stream_socket_client($address)), "\n";
echo 'exec: ', $exhausted(fn () => @hooked\exec('true')), "\n";

// These may need a descriptor of their own: they get by without or name the limit, and never give a wrong result.
$either = fn ($outcome, $right) => in_array($outcome, [$right, 'names the limit'], true) ? 'handled' : $outcome;
$process = proc_open('sleep 0.1; exit 3', [], $pipes);
echo 'proc_close: ', $either($exhausted(fn () => hooked\proc_close($process)), '3'), "\n";
flock($holder = file_with(''), LOCK_EX);
$file = fopen(stream_get_meta_data($holder)['uri'], 'r');
$lock = fn () => [Scope::spawn(fn () => flock($holder, LOCK_UN)), hooked\flock($file, LOCK_EX)][1];
echo 'flock: ', $either($exhausted($lock), 'true'), "\n";
?>
--EXPECT--
the first wait: names the limit
with descriptors again: a
a later wait: "a"
connect: false
exec: false
proc_close: handled
flock: handled
