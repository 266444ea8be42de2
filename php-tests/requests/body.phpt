--TEST--
Request bodies: php://input, request_parse_body() and uploads
--FILE--
<?php
require __DIR__ . '/../support/request.php';

use function phasync\hooked\{request_parse_body, sapi};

$form = 'application/x-www-form-urlencoded';
$parse = function ($type, $body, $options = null) {
    attempt(fn () => sapi(fn () => request_parse_body($options)[0], $host = posting($type, $body)));
};
set_error_handler(fn ($level, $text, $file) => fwrite(STDOUT, "[$level $text " . basename($file) . "]\n"));

echo "-- limits and errors, as in PHP 8.4\n";
$parse($form, 'a=1234', ['POST_MAX_SIZE' => 2]);
$parse($form, 'a=1&b=2&c=3', ['max_input_vars' => '1']);
$parse(strtoupper("$form; charset=x"), 'a=1&b=2&c=3', ['max_input_vars' => '1K']);
$parse(null, 'a');
$parse('text/plain', 'a');
$parse('multipart/form-data', 'a');
$parse(...multipart(['a' => 1]), options: ['post_max_size' => 2]);
$parse(...multipart(['a' => 1, 'b' => 2, 'c' => 3]), options: ['max_input_vars' => 1]);
$parse(...multipart(['a;a' => 1, 'b;b' => 2]), options: ['max_file_uploads' => 1]);
$parse(...multipart(['a' => 1, 'b' => 2]), options: ['max_multipart_body_parts' => 1]);
foreach ([['other' => 1], [1], ['' => 1], ['max_input_vars' => 1.5]] as $options) {
    $parse($form, 'a=1', $options);
}
attempt(request_parse_body(...));

echo "-- limits are a call's own\n";
$upload = fn ($options) => fn () => (new Scope())->run(
    sapi(...),
    fn () => request_parse_body($options)[1]['f']['error'],
    posting(...multipart(['f;f' => str_repeat('x', 20000)]), wait: pause(...)),
);
say(together($upload(['upload_max_filesize' => 10]), $upload(null)), ini_get('upload_max_filesize'));

echo "-- uploads are their request's, and go with it\n";
$target = scratch_directory() . '/moved';
attempt(function () use (&$files, $target) {
    serve(function () use (&$files, $target) {
        [, $files] = request_parse_body();
        $kept = $files['b']['tmp_name'];
        $elsewhere = serve(fn () => var_export(is_uploaded_file($kept)))->out;
        request_parse_body();
        move_uploaded_file($files['a']['tmp_name'], $target);
        throw new Exception(json_encode([is_uploaded_file($kept), $elsewhere]));
    }, posting(...multipart(['a;a' => 'moved', 'b;b' => 'left'])));
});
say(file_get_contents($target), file_exists($files['b']['tmp_name']));

echo "-- php://input stays with its request\n";
$input = sapi(function () {
    $input = fopen('php://input', 'r');
    fwrite(STDOUT, serve(fn () => print(fread($input, 3) . file_get_contents('php://input')), new Host(in: 'B'))->out);
    return $input;
}, new Host(in: 'abcdef'));
say(stream_get_contents($input), rewind($input), fread($input, 2), file_get_contents('php://input'));
$body = random_bytes(40000);
$read = fn () => file_get_contents('php://input') === $body;
say(sapi(fn () => together($read, $read), new Host(in: $body, wait: pause(...))));

echo "-- the filter extension keeps nothing\n";
$parse($form, 'secret=1');
say(function_exists('filter_has_var') && filter_has_var(INPUT_POST, 'secret'));
?>
--EXPECTF--
-- limits and errors, as in PHP 8.4
[2 request_parse_body(): POST Content-Length of 6 bytes exceeds the limit of 2 bytes body.php]
[]
[2 request_parse_body(): Input variables exceeded 1. To increase the limit change max_input_vars in php.ini. body.php]
{"a":"1","b":"2"}
{"a":"1","b":"2","c":"3"}
RequestParseBodyException: Request does not provide a content type
RequestParseBodyException: Content-Type "text/plain" is not supported
RequestParseBodyException: Missing boundary in multipart/form-data POST data
RequestParseBodyException: POST Content-Length of 63 bytes exceeds the limit of 2 bytes
RequestParseBodyException: Input variables exceeded 1. To increase the limit change max_input_vars in php.ini.
RequestParseBodyException: Maximum number of allowable file uploads has been exceeded
RequestParseBodyException: Multipart body parts limit exceeded 1. %s
ValueError: Invalid key "other" in $options argument
ValueError: Invalid integer key in $options argument
ValueError: Invalid empty string key in $options argument
ValueError: Invalid float value in $options argument
RequestParseBodyException: Request does not provide a content type
-- limits are a call's own
[1,0] "2M"
-- uploads are their request's, and go with it
Exception: [true,"false"]
"moved" false
-- php://input stays with its request
abcB"def" true "ab" ""
[true,true]
-- the filter extension keeps nothing
{"secret":"1"}
false
