--TEST--
A task that queued on a closed socket does not make its successor forget an open question
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/plain.php';

$pair = fn () => stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
$ask = fn ($socket) => @fwrite($socket, "question\n") ? fgets($socket) : 'shut';
$giveUp = fn ($socket) => thrown(fn () => Scope::run(fn () => $ask($socket), timeout: 0.01));

Scope::run(function () use ($pair, $ask, $giveUp) {
    [$old, $oldServer] = $pair();
    $asker = Scope::spawn(function () use ($old, $pair, $giveUp) {
        fwrite($old, "first\n");
        return thrown(fn () => Scope::run(function () use ($old, $pair, $giveUp) {
            try {
                fgets($old);
            } finally {
                // The queued task does not run until the new socket has the old one's number, and a question.
                Scope::shield(fn () => Scope::atomic(function () use ($old, $pair, $giveUp) {
                    fclose($old);
                    $giveUp(($GLOBALS['new'] = $pair())[0]);
                }));
            }
        }, timeout: 0.01));
    });
    $queued = Scope::spawn(fn () => $ask($old));
    show('the queued task', Scope::all([$asker, $queued])[1]);
    fwrite($GLOBALS['new'][1], "the answer to the question that was given up\n");
    show('the next on the new socket', $ask($GLOBALS['new'][0]));
}, timeout: 10);
?>
--EXPECT--
the queued task: shut
the next on the new socket: shut
