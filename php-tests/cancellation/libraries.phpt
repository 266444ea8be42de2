--TEST--
Retries and pools do not outlast a deadline, and it fails no other task's request on a shared client
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
needs(['pcntl', 'curl'], [], array_map(autoloader(...), ['Illuminate', 'GuzzleHttp', 'Symfony/Component/HttpClient']));
?>
--FILE--
<?php
use GuzzleHttp\Psr7\Request;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/libraries.php';
load('Illuminate', 'GuzzleHttp', 'Symfony/Component/HttpClient');
$origin = Server::http();
$hang = $origin->url('/hang');

show('retry()', underDeadline(fn () => retry(3, fn () => file_get_contents($hang), 10)));

$guzzle = new GuzzleHttp\Client();
$requests = array_fill(0, 6, new Request('GET', $hang));
show('Pool', underDeadline(fn () => GuzzleHttp\Pool::batch($guzzle, $requests, ['concurrency' => 2])));

$symfony = Symfony\Component\HttpClient\HttpClient::create();
$clients = [
    'Guzzle' => fn ($url) => (string) $guzzle->get($url)->getBody(),
    'Guzzle, async' => fn ($url) => (string) $guzzle->getAsync($url)->wait()->getBody(),
    'Symfony' => fn ($url) => $symfony->request('GET', $url)->getContent(),
];
foreach (array_keys($clients) as $group => $name) {
    $get = $clients[$name];
    // The second is answered only once the first has timed out.
    show($name, [...together(
        fn () => [underDeadline(fn () => $get($hang)), file_get_contents($origin->url("/meet/g$group/2/ends"))],
        fn () => $get($origin->url("/meet/g$group/2/beside")),
    ), $get($origin->url('/slow/later'))]);
}
?>
--EXPECT--
retry(): timed out
Pool: timed out
Guzzle: [["timed out","ends"],"beside","later"]
Guzzle, async: [["timed out","ends"],"beside","later"]
Symfony: [["timed out","ends"],"beside","later"]
