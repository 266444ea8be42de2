--TEST--
A task that queued on a closed socket does not make its successor forget an open question
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/peers.php';
require __DIR__ . '/../support/plain.php';

$ask = fn ($socket) => @fwrite($socket, "question\n") ? fgets($socket) : 'shut';
$giveUp = fn ($socket) => thrown(fn () => Scope::run(fn () => $ask($socket), timeout: 0.01));

Scope::run(function () use ($ask, $giveUp) {
    [$old, $oldServer] = socket_pair();
    $asker = Scope::spawn(function () use ($old, $giveUp) {
        fwrite($old, "first\n");
        return thrown(fn () => Scope::run(function () use ($old, $giveUp) {
            try {
                fgets($old);
            } finally {
                // The queued task does not run until the new socket has the old one's number, and a question.
                Scope::shield(fn () => Scope::atomic(function () use ($old, $giveUp) {
                    fclose($old);
                    $giveUp(($GLOBALS['new'] = socket_pair())[0]);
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
