--TEST--
A task whose data has come while atomic code holds it back does not spin the loop
--FILE--
<?php
use Phaenon\Concurrent\Scope;

function cpuSeconds(): float
{
    $used = getrusage();
    return $used['ru_utime.tv_sec'] + $used['ru_stime.tv_sec']
        + ($used['ru_utime.tv_usec'] + $used['ru_stime.tv_usec']) / 1e6;
}

[$near, $far] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
Scope::run(function () use ($near, $far) {
    Scope::spawn(fn () => print(fgets($near) . fgets($near)));
    Scope::sleep(0.001);
    Scope::atomic(function () use ($far) {
        fwrite($far, "first\n");
        $before = cpuSeconds();
        Scope::map([1, 2], fn () => Scope::sleep(0.5));
        echo cpuSeconds() - $before < 0.1 ? "idle\n" : "busy\n";
    });
    Scope::sleep(0.001);
    fwrite($far, "second\n");
}, timeout: 10);
?>
--EXPECT--
idle
first
second
