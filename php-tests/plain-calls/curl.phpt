--TEST--
curl overlaps, and tasks share its handles safely
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['curl', 'pcntl', 'openssl']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/plain.php';

function handle(string $url, array $options = [], ?CurlHandle $curl = null): CurlHandle
{
    $defaults = [CURLOPT_URL => $url, CURLOPT_RETURNTRANSFER => true, CURLOPT_FOLLOWLOCATION => true];
    curl_setopt_array($curl ??= curl_init(), $options + $defaults + [CURLOPT_PROXY => '']);
    return $curl;
}

function fetch(CurlHandle $curl): array
{
    return [curl_exec($curl), curl_errno($curl), curl_getinfo($curl, CURLINFO_RESPONSE_CODE)];
}

function fetchThrough(CurlMultiHandle $multi, CurlHandle $curl): string
{
    curl_multi_add_handle($multi, $curl);
    // A select that slept through its own answer would outlast the test.
    while (curl_multi_exec($multi, $running) === CURLM_OK && curl_multi_getcontent($curl) == '') {
        curl_multi_select($multi, 300);
    }
    curl_multi_remove_handle($multi, $curl);
    return curl_multi_getcontent($curl);
}

[$server, $secure] = [Server::http(), Server::http(tls: true)];
$url = $server->url(...);
$trust = [
    CURLOPT_CAINFO => "$secure->directory/certificate.pem",
    CURLOPT_RESOLVE => ["localhost:$secure->port:$secure->host"],
];
show('results', array_unique(array_map(likeNative(...), [
    fn () => fetch(handle($url('/redirect/text'))),
    fn () => fetch(handle("https://localhost:$secure->port/slow/text", $trust)),
    fn () => fetch(handle($url('/hang'), [CURLOPT_TIMEOUT_MS => 100])),
    fn () => fetchThrough(curl_multi_init(), handle($url('/slow/text'))),
])));
show('overlap', Scope::map(['a', 'b', 'c'], fn ($text) => curl_exec(handle($url("/meet/easy/3/$text")))));

$shared = curl_init();
show('one handle', Scope::map(['/slow/a', '/missing'], fn ($path) => fetch(handle($url($path), curl: $shared))));
$multi = curl_multi_init();
foreach (['/meet/multi/3', '/redirect'] as $route) {
    show('one multi', Scope::map(['a', 'b', 'c'], fn ($text) => fetchThrough($multi, handle($url("$route/$text")))));
}

$file = fopen($path = "$server->directory/download", 'w');
show('file closed by a sibling', [together(
    fn () => curl_exec(handle($url('/slow/text'), [CURLOPT_RETURNTRANSFER => false, CURLOPT_FILE => $file])),
    fn () => fclose($file),
), file_get_contents($path)]);

show('deadline', [
    underDeadline(fn () => curl_exec(handle($url('/hang'), curl: $shared))),
    underDeadline(fn () => curl_exec(handle($url('/stall'), curl: $shared))),
    underDeadline(fn () => fetchThrough(curl_multi_init(), handle($url('/hang')))),
]);
show('afterwards', fetch(handle($url('/echo/fresh'), curl: $shared)));
show('killed server', together(
    fn () => curl_exec(handle($url('/hang'))),
    fn () => [usleep(50_000), $server->kill()][0],
));
?>
--EXPECT--
results: ["native, cooperates"]
overlap: ["a","b","c"]
one handle: [["a",0,200],["missing",0,404]]
one multi: ["a","b","c"]
one multi: ["a","b","c"]
file closed by a sibling: [[true,true],"text"]
deadline: ["timed out","timed out","timed out"]
afterwards: ["fresh",0,200]
killed server: [false,null]
