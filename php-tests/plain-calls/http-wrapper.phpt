--TEST--
The http and https wrappers overlap, with native results
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['pcntl', 'openssl']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/plain.php';

foreach (['http', 'https'] as $scheme) {
    $server = Server::http(tls: $scheme === 'https');
    $url = fn ($path) => $server->url($path, $scheme);
    $trust = ['cafile' => "$server->directory/certificate.pem", 'peer_name' => 'localhost'];
    stream_context_set_default(['ssl' => $trust]);
    $post = ['method' => 'POST', 'content' => str_repeat('x', 300_000), 'header' => 'Content-Type: text/plain'];
    $calls = [
        fn () => file_get_contents($url('/redirect/text')),
        fn () => file_get_contents($url('/slow/'), context: stream_context_create(['http' => $post, 'ssl' => $trust])),
        fn () => stream_get_meta_data(fopen($url('/slow/text'), 'r')),
        fn () => file($url('/slow/text')),
        fn () => [copy($url('/slow/text'), "$server->directory/copy"), file("$server->directory/copy")],
        fn () => get_headers($url('/slow/text')),
        fn () => file_get_contents($url('/hang'), context: stream_context_create([
            'http' => ['timeout' => 0.5], 'ssl' => $trust,
        ])),
    ];
    show($scheme, array_unique(array_map(likeNative(...), $calls)));
    show('not found', explode(',', likeNative(fn () => file_get_contents($url('/missing'))))[0]);
    show('overlap', Scope::map(['a', 'b', 'c'], fn ($text) => file_get_contents($url("/meet/group/3/$text"))));
    show('own headers', Scope::map(['a', 'b'], function ($text) use ($url) {
        $http_response_header = null; // PHP 8.5 deprecates the name unless it is assigned first.
        file_get_contents($url("/slow/$text"));
        return (PHP_VERSION_ID >= 80400 ? http_get_last_response_headers() : $http_response_header)[1];
    }));
    show('deadline', array_map(fn ($path) => underDeadline(fn () => file($url($path))), ['/hang', '/stall']));
    show('killed server', together(
        fn () => @file_get_contents($url('/hang')),
        fn () => [usleep(50_000), $server->kill()][0],
    ));
}
?>
--EXPECT--
http: ["native, cooperates"]
not found: native
overlap: ["a","b","c"]
own headers: ["X-Echo: a","X-Echo: b"]
deadline: ["timed out","timed out"]
killed server: [false,null]
https: ["native, cooperates"]
not found: native
overlap: ["a","b","c"]
own headers: ["X-Echo: a","X-Echo: b"]
deadline: ["timed out","timed out"]
killed server: [false,null]
