<?php

// Ends the process from within one request, while another is parked. Both hold a session and an upload.

require __DIR__ . '/../../support/request.php';

[, $how, $where] = $argv;
register_shutdown_function(fn () => printf('[shutdown in %s: %d]', php_sapi_name(), error_get_last()['type'] ?? 0));

$request = fn ($name, $rest) => fn () => serve(function () use ($name, $rest) {
    phasync\hooked\request_parse_body();
    session_id($name);
    session_start();
    $_SESSION['saved'] = 1;
    ob_start(fn ($text) => "[$name: " . preg_replace('~\s+~', ' ', $text) . ']');
    echo 'buffered';
    $rest();
}, new class (...multipart(['file;name' => 'content'])) extends Host {
    public function __construct($type, $body)
    {
        parent::__construct(['content_type' => $type], $body);
    }

    public function write($bytes)
    {
        return (bool) fwrite(STDOUT, $this->heads ? $bytes : 'no headers');
    }
});
$end = fn () => match ($how) {
    'exit' => exit(3),
    'fatal' => eval('class Twice {} class Twice {}'),
    'user' => [error_reporting(E_ALL & ~E_DEPRECATED), trigger_error('Cannot go on', E_USER_ERROR)],
    'memory' => [ini_set('memory_limit', '16M'), str_repeat('x', 20 << 20)],
};
$parked = $request('parked', fn () => Phaenon\Concurrent\Scope::sleep(60));

match ($where) {
    'alone' => $request('ending', $end)(),
    'page' => together($parked, $request('ending', $end)),
    'task' => together($parked, $request('ending', fn () => together($end))),
};
