<?php

require_once __DIR__ . '/common.php';
require_once __DIR__ . '/sapi-hosts.php';

/** Runs $page as a request in a \Scope of its own, and returns its host. */
function serve(Closure $page, object $host = new Host(), array $cookies = [])
{
    (new Scope())->run(function () use ($page, $host, $cookies) {
        $_COOKIE = $cookies;
        phasync\hooked\sapi($page, $host);
    });

    return $host;
}

/** Lets the other tasks run. */
function pause()
{
    Phaenon\Concurrent\Scope::sleep(0);
}

/** Prints the values as JSON, on one line. */
function say(...$values)
{
    echo implode(' ', array_map(fn ($value) => json_encode($value, JSON_UNESCAPED_SLASHES), $values)), "\n";
}

function attempt(Closure $code)
{
    try {
        say($code());
    } catch (Throwable $error) {
        echo $error::class, ': ', $error->getMessage(), "\n";
    }
}

/** The content type and body of a form; a name of the form `field;filename` makes a file. */
function multipart(array $fields)
{
    $body = '';
    foreach ($fields as $name => $value) {
        $name = str_replace(';', '"; filename="', $name);
        $body .= "--cut\r\nContent-Disposition: form-data; name=\"$name\"\r\n\r\n$value\r\n";
    }

    return ['multipart/form-data; boundary=cut', "$body--cut--\r\n"];
}

function posting($type, $body, $wait = null)
{
    return new Host(['method' => 'POST', 'content_type' => $type], $body, $wait);
}
