<?php

// PHP's command line lacks these. They are declared by the first isolated request, so other programs keep their own.

if (!function_exists('getallheaders')) {
    /** @return array<string, string> */
    function getallheaders(): array
    {
        return Phaenon\Internal\Requests::headers();
    }
}

if (!function_exists('apache_request_headers')) {
    /** @return array<string, string> */
    function apache_request_headers(): array
    {
        return Phaenon\Internal\Requests::headers();
    }
}
