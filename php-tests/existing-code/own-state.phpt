--TEST--
PHP's last errors and strtok() are the task's, and a call keeps the stream context that it began with
--SKIPIF--
<?php
require __DIR__ . '/../support/plain.php';
needs(['simplexml', 'pcntl']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/plain.php';

libxml_use_internal_errors(true);
$states = [
    'error_get_last' => [fn ($text) => @trigger_error($text), fn () => error_get_last()['message'], ['one', 'two']],
    'JSON' => [fn ($text) => json_decode($text), json_last_error(...), ['{', '1']],
    'PCRE' => [fn ($text) => preg_match('//u', $text), preg_last_error(...), ["\xff", 'a']],
    'libxml' => [fn ($text) => simplexml_load_string($text), fn () => (bool) libxml_get_errors(), ['<', '<a/>']],
    'strtok' => [fn ($text) => strtok($text, ' '), fn () => strtok(' '), ['a b', 'c d']],
];
foreach ($states as $name => [$set, $get, $inputs]) {
    show($name, Scope::map($inputs, fn ($input) => [$set($input), usleep(2000), $get()][2]));
}
$replace = fn ($text) => preg_replace_callback('/\w/', fn ($match) => usleep(1000) . strtoupper($match[0]), $text);
show('preg_replace_callback', Scope::map(['a-b-c', '--de--f'], $replace));

// The second request of a redirect reads the context again.
$origin = Server::http();
$context = stream_context_create(['http' => ['max_redirects' => 5]]);
show('stream context', together(
    fn () => file_get_contents($origin->url('/via/redirect/followed'), context: $context),
    fn () => stream_context_set_option($context, 'http', 'follow_location', 0),
));
show('the change stays', stream_context_get_options($context)['http']['follow_location']);
?>
--EXPECT--
error_get_last: ["one","two"]
JSON: [4,0]
PCRE: [4,0]
libxml: [true,false]
strtok: ["b","d"]
preg_replace_callback: ["A-B-C","--DE--F"]
stream context: ["followed",true]
the change stays: 0
