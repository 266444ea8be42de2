--TEST--
Guzzle and Symfony HttpClient overlap unmodified, on shared clients
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['curl', 'pcntl'], [], ['GuzzleHttp/autoload.php', 'Symfony/Component/HttpClient/autoload.php']);
?>
--FILE--
<?php
use GuzzleHttp\Client;
use GuzzleHttp\Handler\StreamHandler;
use Phaenon\Concurrent\Scope;
use Symfony\Component\HttpClient\CurlHttpClient;
use Symfony\Component\HttpClient\NativeHttpClient;

require __DIR__ . '/../support/plain.php';
error_reporting(E_ALL & ~E_DEPRECATED);
require 'GuzzleHttp/autoload.php';
require 'Symfony/Component/HttpClient/autoload.php';

$server = Server::http();
$guzzle = new Client(['proxy' => '']);
$streams = new Client(['handler' => new StreamHandler()]);
[$curl, $native] = [new CurlHttpClient(['no_proxy' => '*']), new NativeHttpClient(['no_proxy' => '*'])];
$clients = [
    'guzzle' => fn ($url) => (string) $guzzle->get($url)->getBody(),
    'guzzle-async' => fn ($url) => (string) $guzzle->getAsync($url)->wait()->getBody(),
    'guzzle-streams' => fn ($url) => (string) $streams->get($url)->getBody(),
    'symfony-curl' => fn ($url) => $curl->request('GET', $url)->getContent(),
    'symfony-native' => fn ($url) => $native->request('GET', $url)->getContent(),
];
foreach ($clients as $name => $get) {
    show($name, [
        Scope::map(['a', 'b', 'c'], fn ($text) => $get($server->url("/meet/$name/3/$text"))),
        underDeadline(fn () => $get($server->url('/hang'))),
    ]);
}
$server->kill();
?>
--EXPECT--
guzzle: [["a","b","c"],"timed out"]
guzzle-async: [["a","b","c"],"timed out"]
guzzle-streams: [["a","b","c"],"timed out"]
symfony-curl: [["a","b","c"],"timed out"]
symfony-native: [["a","b","c"],"timed out"]
