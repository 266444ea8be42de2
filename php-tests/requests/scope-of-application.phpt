--TEST--
An application's own global Scope class loads, and sapi() works beside it
--FILE--
<?php
require __DIR__ . '/../support/request.php';

spl_autoload_register(function ($name) {
    if ($name === 'Scope') {
        eval('class Scope { public $mine = true; }');
    }
});
phasync\hooked\sapi(fn () => print(php_sapi_name()), $host = new Host());
say(new Scope(), phasync\hooked\php_sapi());
phasync\hooked\sapi(fn () => print(php_sapi_name()), $host);
say($host->out);
?>
--EXPECT--
{"mine":true} "cli"
"testtest"
