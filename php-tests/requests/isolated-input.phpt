--TEST--
getallheaders() and filter_input() see the isolated request that calls them
--EXTENSIONS--
filter
--FILE--
<?php
require __DIR__ . '/../support/isolated.php';

say(function_exists('getallheaders'));
$request = fn ($n) => fn () => isolate(function () {
    phasync\hooked\request_parse_body();
    $_GET['n'] = $_SERVER['HTTP_X_NUMBER'] = 'changed';
    pause();
    return [
        getallheaders(), getallheaders() === apache_request_headers(),
        filter_input(INPUT_GET, 'n', FILTER_VALIDATE_INT),
        filter_input_array(INPUT_POST), filter_input_array(INPUT_COOKIE), filter_has_var(INPUT_SERVER, 'HTTP_X_NUMBER'),
    ];
}, new FinishingHost(['method' => 'POST', 'content_type' => 'application/x-www-form-urlencoded'], "p=$n"), [
    '_GET' => ['n' => "$n"],
    '_SERVER' => ['HTTP_X_NUMBER' => "$n", 'CONTENT_LENGTH' => '3', 'REQUEST_TIME' => 1, 'HTTP_' => '', 7 => ''],
]);
echo implode(together($request(1), $request(2)));
say(filter_input(INPUT_GET, 'n'), filter_input_array(INPUT_POST));
?>
--EXPECT--
false
200 [] [{"X-Number":"1","Content-Length":"3"},true,1,{"p":"1"},null,true]
200 [] [{"X-Number":"2","Content-Length":"3"},true,2,{"p":"2"},null,true]
null null
