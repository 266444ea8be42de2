--TEST--
Functions that open a URL for themselves wait cooperatively
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['pcntl', 'dom', 'simplexml']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/plain.php';

$origin = Server::http();
// The origin answers with the last part of the path, and then the request's body.
$sending = fn ($body) => ['http' => ['method' => 'POST', 'header' => 'Content-Type: text/plain', 'content' => $body]];
$calls = [
    'simplexml_load_file' => ['<a>text</a>', fn ($url) => (string) simplexml_load_file($url)],
    'malformed' => ['<a>text</b>', fn ($url) => simplexml_load_file($url)],
    'DOMDocument::load' => ['<a>text</a>', fn ($url) => [($it = new DOMDocument())->load($url), $it->saveXML()]],
    'loadHTMLFile' => ['<p>text', fn ($url) => [($it = new DOMDocument())->loadHTMLFile($url), $it->saveHTML()]],
    'getimagesize' => ["GIF89a\x02\0\x03\0\0\0\0", fn ($url) => [getimagesize($url, $info), $info]],
    'get_meta_tags' => ['<meta name="a" content="b">', get_meta_tags(...)],
    'hash_file' => ['text', fn ($url) => hash_file('sha256', $url)],
    'md5_file' => ['text', md5_file(...)],
    'SplFileObject' => ["one\ntwo", fn ($url) => (new SplFileObject($url))->fgets()],
];
foreach ($calls as $name => [$body, $call]) {
    stream_context_set_default($sending($body));
    $on = fn ($path) => fn () => $call($origin->url($path));
    show($name, [likeNative($on('/slow/')), underDeadline($on('/hang'))]);
}

libxml_set_streams_context(stream_context_create($sending('<a>first</a>')));
show('a context replaced meanwhile', together(
    fn () => (string) simplexml_load_file($origin->url('/slow/')),
    fn () => libxml_set_streams_context(stream_context_create()),
));
?>
--EXPECTF--
simplexml_load_file: ["native, cooperates","timed out"]
malformed: ["native, cooperates","timed out"]
DOMDocument::load: ["native, cooperates","timed out"]
loadHTMLFile: ["native, cooperates","timed out"]
getimagesize: ["native, cooperates","timed out"]
get_meta_tags: ["native, cooperates","timed out"]
hash_file: ["native, cooperates","timed out"]
md5_file: ["native, cooperates","timed out"]
SplFileObject: ["native, cooperates","timed out"]
a context replaced meanwhile: ["first",null]
