--TEST--
Transfers that overlap leave the application's SIGPIPE handler in force, and are not disturbed by that signal
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['curl', 'pcntl', 'posix']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/plain.php';

function fetch(string $url, array $options = []): string|bool
{
    // A thread-safe PHP turns libcurl's signal handling off.
    $defaults = [CURLOPT_RETURNTRANSFER => true, CURLOPT_PROXY => '', CURLOPT_NOSIGNAL => false];
    curl_setopt_array($curl = curl_init($url), array_replace($defaults, $options));
    return curl_exec($curl);
}

function isHandled(): bool
{
    $GLOBALS['isHandled'] = false;
    posix_kill(getmypid(), SIGPIPE);
    pcntl_signal_dispatch();
    return $GLOBALS['isHandled'];
}

$url = ($server = Server::http())->url(...);
$install = fn () => pcntl_signal(SIGPIPE, fn () => $GLOBALS['isHandled'] = true);
// The second transfer begins after the first, and ends after it.
$overlapping = fn (string $name, Closure $meanwhile) => Scope::run(function () use ($url, $name, $meanwhile) {
    $first = Scope::spawn(fn () => fetch($url("/meet/$name/2/first")));
    Scope::spawn(fn () => fetch($url("/meet/$name-late/2/second")));
    Scope::sleep(0.05);
    $seen = $meanwhile();
    fetch($url("/meet/$name/2/body"));
    $first->await();
    fetch($url("/meet/$name-late/2/body"));
    return $seen;
});

$overlapping('set', $install);
show('set during transfers', isHandled());
$install();
show('during transfers', $overlapping('kept', isHandled(...)));
show('after transfers', isHandled());

$inCallback = function (array $options) use ($url) {
    $options[CURLOPT_WRITEFUNCTION] = function ($curl, $bytes) use (&$seen) {
        usleep(1000);
        $seen = isHandled();
        return strlen($bytes);
    };
    fetch($url('/slow/text'), $options);
    return [$seen ?? throw new LogicException(), isHandled()];
};
show('inside a transfer', likeNative(fn () => $inCallback([])));
show('with no signals', likeNative(fn () => $inCallback([CURLOPT_NOSIGNAL => true])));

// Another task waits while a callback has suspended its Fiber.
$write = fn ($curl, $bytes) => strlen($bytes) + Fiber::suspend();
$fiber = new Fiber(fn () => fetch('file://' . __FILE__, [CURLOPT_WRITEFUNCTION => $write]));
Scope::run(function () use ($fiber) {
    $fiber->start();
    show('while a callback is suspended', isHandled());
    Scope::spawn(fn () => $fiber->resume(0));
    Scope::sleep(0.01);
});
show('after that transfer', [$fiber->getReturn(), isHandled()]);
?>
--EXPECT--
set during transfers: true
during transfers: true
after transfers: true
inside a transfer: native, cooperates
with no signals: native, cooperates
while a callback is suspended: true
after that transfer: [true,true]
