--TEST--
The example server answers as PHP's own server does
--EXTENSIONS--
session
zlib
--FILE--
<?php
require __DIR__ . '/../support/request.php';
require __DIR__ . '/../support/http-server.php';

$ini = fn () => [
    'session.save_path' => scratch_directory(), 'post_max_size' => '100K', 'upload_max_filesize' => '50K',
    'display_startup_errors' => 1, 'output_buffering' => 0,
];
$ours = start_example_server($ini(), __DIR__ . '/pages');
putenv('XDEBUG_MODE=off'); // Xdebug crashes PHP's server on a warning that comes before the script
$native = start_http_server($ini(), '-S', '127.0.0.1:0', '-t', __DIR__ . '/pages');

$form = 'application/x-www-form-urlencoded';
$session = fn ($format) => [
    "GET session&options[serialize_handler]=$format", ['Cookie: PHPSESSID=' . strtr($format, '_', '-')],
];
$requests = [
    ['GET empty'], ['HEAD headers'], ['GET status'], ['GET headers'], ['GET bad-headers'], ['GET late-headers'],
    ['GET flush'], ['GET cookies'], ['GET buffers'], ['GET writers'], ['GET writers HTTP/1.0'],
    ['GET redirect'], ['GET redirect&status=301'], ['POST redirect HTTP/1.0', [], $form, 'a=1'],
    ['GET gzip', ['Accept-Encoding: gzip']], ['GET gzip'], ['GET gzip', ['Accept-Encoding: deflate']],
    ['GET variables&a[]=1&a[x]=%C3%A6&b.c=+', ['Cookie: a=1; a=2; b.c=x%20y+z; d[e]=f; bare']],
    ['POST variables&a=get', [], $form, 'a=post&b[]=1&b[]=2&c=%00'],
    ['POST variables', [], 'application/json', '{"a":1}'],
    ['PUT variables', [], 'text/plain', str_repeat('0123456789', 9000)],
    ['POST upload', [], ...multipart(['a[]' => 1, 'one;dir/a.txt' => "a\r\n--cu", 'n[x];b' => '', 'none;' => ''])],
    ['POST upload', [], ...multipart(['one;big' => str_repeat('x', 60000), 'two;fits' => str_repeat('y', 30000)])],
    ['POST upload', [], ...multipart(['MAX_FILE_SIZE' => 2, 'one;a' => 'abc'])],
    ['POST upload', [], 'multipart/form-data; boundary=cut', substr(multipart(['one;a' => 'cut short'])[1], 0, -12)],
    ['POST upload', [], 'multipart/form-data', 'no boundary'],
    ['POST upload', [], ...multipart(['one;huge' => str_repeat('x', 200000)])],
    ['POST upload', [], $form, 'huge=' . str_repeat('x', 200000)],
    ['GET session'], ['GET session&options[cookie_path]=/x&options[name]=id&options[read_and_close]=1'],
    ['GET session-settings'], ['GET session', ['Cookie: PHPSESSID=bad!id']],
    ...array_map($session, ['php', 'php', 'php', 'php_binary', 'php_binary', 'php_serialize', 'php_serialize']),
    ['GET session-end', ['Cookie: PHPSESSID=php']], $session('php'),
    ['GET session-in-links&id=1'], ['GET session-in-links&id=2'], ['GET session'],
];

foreach ($requests as $request) {
    $line = array_shift($request);
    $request[0][] = 'Connection: close';
    $answers = [];
    foreach ([$native, $ours] as $address) {
        $socket = stream_socket_client($address);
        fwrite($socket, http_request(preg_replace('~ ~', ' /page.php?page=', $line, 1), ...$request));
        $answers[] = preg_replace([
            '~=[0-9a-f]{32}\b~',
            '~phaenon-[0-9a-f]{12}~',
            // PHP's server parses the body before any script runs, so these warnings have no place there.
            '~(PHP Request Startup: |request_parse_body\(\): )?((POST Content-Length|Missing boundary).*) in .*~',
        ], ['=ID', 'DIR', '$2'], print_r(http_response($socket), true));
    }
    if ($answers[0] !== $answers[1] || !preg_match('~\[0\] => [234]\d\d~', $answers[0])) {
        echo "$line\nnative: $answers[0]\nours: $answers[1]\n";
    }
}
echo count($requests), " requests compared\n";
?>
--EXPECT--
44 requests compared
