<?php

// Runs requests within a real one, and ends with one parked and the session's name changed.

require __DIR__ . '/../../support/request.php';

header_remove();
header('X-Outer: 1');
$first = session_name('outer');
$host = serve(fn () => [header('X-Inner: 1'), say([session_name(), php_sapi_name()]), ini_restore('session.name')]);
say($first, php_sapi_name(), json_decode($host->out), headers_list());

together(
    fn () => serve(fn () => [set_error_handler(fn () => true), ob_start(), Phaenon\Concurrent\Scope::sleep(60)]),
    fn () => [ob_start(), eval('class Twice {} class Twice {}')],
);
