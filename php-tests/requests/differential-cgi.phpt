--TEST--
Isolated requests, one after another in one worker, answer as php-cgi does with a process for each
--SKIPIF--
<?php
require_once __DIR__ . '/../support/common.php';
getenv('TEST_PHP_CGI_EXECUTABLE') || die('skip this PHP has no php-cgi');
under_valgrind() && die('skip valgrind is too slow for the time limit');
?>
--FILE--
<?php
require __DIR__ . '/../support/http-server.php';

$ini = ['display_errors' => 0, 'date.timezone' => 'UTC', 'precision' => 14];
$ours = start_example_server($ini, __DIR__ . '/pages');
$options = getenv('TEST_PHP_EXTRA_ARGS') . ' -d display_errors=0 -d date.timezone=UTC -d expose_php=0 -d precision=14';

function native(string $options, string $query, array $variables, string $body): array
{
    $variables += [
        'REDIRECT_STATUS' => '1', 'SCRIPT_FILENAME' => __DIR__ . '/pages/isolated.php', 'QUERY_STRING' => $query,
        'SERVER_NAME' => 'localhost', 'REQUEST_METHOD' => 'GET',
    ];
    $command = getenv('TEST_PHP_CGI_EXECUTABLE') . " $options";
    $process = proc_open($command, [['pipe', 'r'], ['pipe', 'w'], ['null']], $pipes, null, $variables + getenv());
    fwrite($pipes[0], $body);
    fclose($pipes[0]);
    [$head, $body] = explode("\r\n\r\n", stream_get_contents($pipes[1]), 2);
    $lines = explode("\r\n", $head);
    $status = str_starts_with($lines[0], 'Status: ') ? (int) substr(array_shift($lines), 8) : 200;
    return [$status, $lines, $body];
}

$form = 'application/x-www-form-urlencoded';
$authorization = 'Basic ' . base64_encode('ann:se:cret');
$input = [
    'input&n=7',
    "POST /isolated.php?page=input&n=7 HTTP/1.1\r\nHost: localhost:80\r\nAuthorization: $authorization\r\n"
        . "X-Number: 1\r\nContent-Type: $form\r\nTransfer-Encoding: chunked\r\n\r\n2\r\np=\r\n3;x\r\nabc\r\n0\r\n\r\n",
    [
        'REQUEST_METHOD' => 'POST', 'HTTP_AUTHORIZATION' => $authorization, 'HTTP_X_NUMBER' => '1',
        'CONTENT_TYPE' => $form, 'CONTENT_LENGTH' => '5',
    ],
    'p=abc',
];
$get = fn ($page) => [$page, http_request("GET /isolated.php?page=$page"), [], ''];
$pages = ['redirect', 'die', 'task-exits', 'shutdown', 'shutdown-exits', 'handled', 'uncaught', 'change', 'settings'];
$requests = [...array_map($get, $pages), $input, ...array_map($get, ['input', 'time-limit', 'settings', 'fatal'])];

$socket = stream_socket_client($ours);
foreach ($requests as [$page, $request, $variables, $body]) {
    fwrite($socket, $request);
    [$answer, $native] = [http_response($socket), native($options, "page=$page", $variables, $body)];
    echo $page, ': ', $answer === $native ? $answer[0] : json_encode(compact('native', 'answer')), "\n";
}
?>
--EXPECT--
redirect: 302
die: 200
task-exits: 202
shutdown: 200
shutdown-exits: 200
handled: 503
uncaught: 500
change: 200
settings: 200
input&n=7: 200
input: 200
time-limit: 500
settings: 200
fatal: 500
