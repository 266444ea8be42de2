--TEST--
The checker reports no race in ordinary HTTP fan-out
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Illuminate', 'GuzzleHttp', 'Symfony/Component/HttpClient');
?>
--INI--
phaenon.check=1
--FILE--
<?php
use Illuminate\Support\Facades\Http;
use Symfony\Component\HttpClient\CurlHttpClient;
use Symfony\Component\HttpClient\NativeHttpClient;

require __DIR__ . '/../support/laravel.php';
load('Symfony/Component/HttpClient');
laravel(Site::start());
$origin = Server::http();

$guzzle = new GuzzleHttp\Client(['proxy' => '']);
[$curl, $native] = [new CurlHttpClient(['no_proxy' => '*']), new NativeHttpClient(['no_proxy' => '*'])];
$clients = [
    'Guzzle' => fn ($url) => (string) $guzzle->get($url)->getBody(),
    'Guzzle, async' => fn ($url) => (string) $guzzle->getAsync($url)->wait()->getBody(),
    'Laravel' => fn ($url) => Http::withOptions(['proxy' => ''])->get($url)->body(),
    'Laravel, with queries' => fn ($url) => User::count() ? Http::withOptions(['proxy' => ''])->get($url)->body() : '',
    'Symfony, curl' => fn ($url) => $curl->request('GET', $url)->getContent(),
    'Symfony, streams' => fn ($url) => $native->request('GET', $url)->getContent(),
];
foreach ($clients as $name => $get) {
    $reports = races(function () use ($origin, $get, &$bodies) {
        $redirected = fn ($text) => $get($origin->url("/redirect/$text"));
        $bodies = [meeting($origin, $get), fan(['d', 'e'], $redirected)];
    });
    show($name, [...$bodies, $reports]);
}

// The checker is on.
$counter = new class {
    public int $count = 0;

    public function add(): void
    {
        $this->count = after(2, $this->count) + 1;
    }
};
show('a real race', flags('class@anonymous', 'count', fn () => together($counter->add(...), $counter->add(...))));
?>
--EXPECT--
Guzzle: [["a","b","c"],["d","e"],[]]
Guzzle, async: [["a","b","c"],["d","e"],[]]
Laravel: [["a","b","c"],["d","e"],[]]
Laravel, with queries: [["a","b","c"],["d","e"],[]]
Symfony, curl: [["a","b","c"],["d","e"],[]]
Symfony, streams: [["a","b","c"],["d","e"],[]]
a real race: flagged
