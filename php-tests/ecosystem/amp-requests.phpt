--TEST--
Requests stay apart under Revolt, in tasks and in amp's own fibers
--SKIPIF--
<?php

require __DIR__ . '/../support/peers.php';
skip_without('Amp\DeferredFuture');
?>
--FILE--
<?php

require __DIR__ . '/../support/peers.php';
require __DIR__ . '/../support/request.php';

$request = fn ($id) => fn () => serve(function () use ($id) {
    ob_start();
    echo $id;
    Amp\delay(0.001);
    phasync\hooked\usleep(1000);
    together(fn () => [ob_start(), Amp\delay(0.001), print('dropped'), ob_end_clean()], fn () => print($id));
    echo Amp\async(fn () => php_sapi_name())->await();
    Amp\async(Scope::getCurrent()->bind(fn () => header("X-Id: $_COOKIE[id]")))->await();
    echo $_COOKIE['id'], headers_list()[0];
}, new Host(wait: fn () => Amp\delay(0.001)), ['id' => $id])->out;

under_each_driver(function () use ($request) {
    // The first request starts Revolt's fibers, which must not stay in it.
    say($request('a')());
    say(together($request('b'), $request('c')));
    say(Amp\Future\await([Amp\async($request('d')), Amp\async($request('e'))]) == ['ddclidX-Id: d', 'eeclieX-Id: e']);

    // The notices of a write to a slow client are hidden, but not those of other code meanwhile.
    [$out, $client] = socket_pair();
    set_error_handler(fn ($level, $text) => say($text));
    Amp\Future\await([
        Amp\async(fn () => serve(fn () => print(str_repeat('x', 1 << 20)), new StreamHost($out))),
        Amp\async(fn () => [print(serve(fn () => $inPage)->out), $inWorker, fclose($client)]),
    ]);
    restore_error_handler();
});
?>
--EXPECT--
"aacliaX-Id: a"
["bbclibX-Id: b","ccclicX-Id: c"]
true
"Undefined variable $inPage"
"Undefined variable $inWorker"
