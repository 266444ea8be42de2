--TEST--
pcntl_fork before, between and inside scopes leaves the parent undisturbed
--EXTENSIONS--
pcntl
--FILE--
<?php

namespace Phaenon\Tests;

use Phaenon\Concurrent\Scope;
use phasync\hooked;

require __DIR__ . '/../support/faults.php';

// Uses a timer, a socket, a child process and the resolver's thread.
function work(): string
{
    [[$reader, $writer], [$server, $address]] = [pair(), listen()];
    return implode(' ', Scope::run(fn () => Scope::all([
        Scope::spawn(fn () => hooked\fread($reader, 10)),
        Scope::spawn(fn () => hooked\usleep(5000) ?? fwrite($writer, 'read')),
        Scope::spawn(fn () => hooked\exec('echo ran')),
        Scope::spawn(fn () => hooked\fsockopen('localhost' . strrchr($address, ':')) ? 'connected' : 'failed'),
    ]), timeout: 20));
}

function fork(string $when, ?\Closure $first = null): void
{
    if (($pid = pcntl_fork()) === 0) {
        $first && $first();
        echo "child $when: ", work(), "\n";
        exit(7);
    }
    hooked\pcntl_waitpid($pid, $status);
    echo 'parent, after exit ', pcntl_wexitstatus($status), ': ', work(), "\n";
}

fork('before');
fork('between');

Scope::run(function () {
    [$reader, $writer] = pair();
    $parent = getmypid();
    flock($holder = file_with(''), LOCK_EX);
    $siblings = array_map(parked(...), [
        fn () => hooked\fgets($reader),
        fn () => hooked\flock(fopen(stream_get_meta_data($holder)['uri'], 'r'), LOCK_EX),
        fn () => hooked\shell_exec('sleep 0.3; echo unharmed'),
        fn () => hooked\usleep(1000) ?? print(getmypid() === $parent ? '' : "a sibling woke in the child\n"),
    ]);
    Scope::spawn(fn () => fork('in a task', fn () => fclose($reader)))->await();
    Scope::spawn(fn () => print(getmypid() === $parent ? '' : "a queued task started in the child\n"));
    fork('in the body');
    fwrite($writer, "line\n");
    flock($holder, LOCK_UN);
    echo implode(' ', Scope::all($siblings)), "\n";
}, timeout: 25);

$pid = Scope::run(function () {
    Scope::spawn(fn () => Scope::sleep(0.05));
    return Scope::spawn(pcntl_fork(...))->await();
});
if ($pid === 0) {
    exit('child that left the scope: ' . work() . "\n");
}
pcntl_waitpid($pid, $status);
echo "status $status\n";
?>
--EXPECT--
child before: read 4 ran connected
parent, after exit 7: read 4 ran connected
child between: read 4 ran connected
parent, after exit 7: read 4 ran connected
child in a task: read 4 ran connected
parent, after exit 7: read 4 ran connected
child in the body: read 4 ran connected
parent, after exit 7: read 4 ran connected
"line\n" true "unharmed\n" 1
child that left the scope: read 4 ran connected
status 0
