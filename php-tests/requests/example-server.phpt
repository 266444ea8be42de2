--TEST--
The example server keeps connections alive and in step, and refuses bad requests
--EXTENSIONS--
session
--FILE--
<?php
require __DIR__ . '/../support/request.php';
require __DIR__ . '/../support/http-server.php';

$root = __DIR__ . '/../../examples/http-server/public';
$address = start_example_server(['session.save_path' => scratch_directory()], $root);

$slow = stream_socket_client($address);
fwrite($slow, http_request('GET /slow.php'));
stream_get_line($slow, 1000, "3...\n");

$socket = stream_socket_client($address);
fwrite($socket, http_request('PUT /hello.php', [], 'text/plain', 'never read') . http_request('GET /../server.php'));
say(http_response($socket), http_response($socket)[0]);

[$type, $body] = multipart(['file;<a>' => 'abc']);
fwrite($socket, substr(http_request('POST /', ['Expect: 100-continue'], $type, $body), 0, -strlen($body)));
echo stream_get_line($socket, 1000, "\r\n\r\n"), "\n";
fwrite($socket, $body);
echo preg_replace('~\s+~', ' ', strip_tags(http_response($socket)[2])), "\n";

foreach (
    [
        "nonsense\r\n\r\n",
        http_request('GET /%00.php'),
        http_request('POST /', ['Content-Length: 1', 'Content-Length: 2']),
        http_request('POST /', ['Transfer-Encoding: chunked']),
        http_request('POST /', ['Content-Length: 99999999999999999999']),
        str_repeat('x', 32 * 1024 + 1),
    ] as $request
) {
    fwrite($socket = stream_socket_client($address), $request);
    echo http_response($socket)[0], ',';
}

// What fails after a page has ended must not end the server.
$root = scratch_directory();
file_put_contents("$root/a.php", '<?php session_start(); $_SESSION["a"] = fn () => 1; echo $_SERVER["PHP_SELF"];');
$socket = stream_socket_client(start_example_server(['session.save_path' => $root, 'error_log' => '/dev/null'], $root));
fwrite($socket, str_repeat(http_request('GET /a.php'), 2));
echo "\n", http_response($socket)[2], http_response($socket)[2];

file_put_contents("$root/index.php", '<?php isset($_GET["last"]) && unlink(__FILE__);');
foreach (['/', '/index.php', '/?last', '/', '/index.php'] as $uri) {
    fwrite($socket, http_request("GET $uri"));
    echo ' ', http_response($socket)[0];
}

// A page that another process removes is gone a second later, and a directory is none.
file_put_contents("$root/index.php", '<?php filemtime(__FILE__);');
mkdir("$root/directory.php");
$status = fn ($uri) => [fwrite($socket, http_request("GET $uri")), http_response($socket)[0]][1];
echo "\n", $status('/directory.php'), ' ', $status('/'), ' ';
[unlink("$root/index.php"), rmdir("$root/directory.php"), usleep(1_100_000)];
echo $status('/');

// What a page leaves in the worker's superglobals must not reach the next.
file_put_contents("$root/b.php", '<?php echo json_encode([$_GET, $_POST, $_COOKIE, $_FILES, $_REQUEST]);
    Scope::getRootScope()->run(fn () => $_GET = $_POST = $_COOKIE = $_FILES = $_REQUEST = ["user" => "first"]);');
fwrite($socket, str_repeat(http_request('GET /b.php'), 2));
echo "\n", http_response($socket)[2], http_response($socket)[2];
?>
--EXPECTF--
[200,["Content-type: text/plain;charset=UTF-8"],"Hello, world\n"] 404
HTTP/1.1 100 Continue
%s number 1, served by phaenon-example %s &lt;a&gt; has the SHA-1 hash a9993e364706816aba3e25717850c26c9cd0d89d. %s
400,404,400,411,413,431,
/a.php/a.php 200 200 200 404 404
404 200 404
[[],[],[],[],[]][[],[],[],[],[]]
