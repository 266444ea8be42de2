--TEST--
Requests stay apart in phasync's coroutines, and wait through its loop
--EXTENSIONS--
session
--SKIPIF--
<?php

require __DIR__ . '/../support/peers.php';
skip_without('phasync');
?>
--FILE--
<?php

require __DIR__ . '/../support/peers.php';
require __DIR__ . '/../support/request.php';

session_save_path(scratch_directory());
$request = function ($id) {
    [$out, $client] = socket_pair();
    $received = phasync::go(fn () => phasync\hooked\stream_get_contents($client));
    serve(function () use ($id) {
        session_start();
        ob_start();
        phasync::await(phasync::go(fn () => [phasync::sleep(0.001), print($id)]));
        echo $_SESSION['n'] = ($_SESSION['n'] ?? 0) + 1, str_repeat(' ', 1 << 20);
    }, new StreamHost($out), ['PHPSESSID' => 'same']);
    fclose($out);

    return rtrim(phasync::await($received));
};
phasync::run(function () use ($request) {
    $both = [phasync::go($request, ['a']), phasync::go($request, ['b'])];
    say(phasync::await($both[0]), phasync::await($both[1]));
});
?>
--EXPECT--
"a1" "b2"
