--TEST--
Guzzle's promises settle for the task that waits, and its transfers overlap
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
needs(['curl', 'pcntl'], [], ['GuzzleHttp/autoload.php']);
?>
--FILE--
<?php
use GuzzleHttp\Client;
use GuzzleHttp\HandlerStack;
use GuzzleHttp\Middleware;
use GuzzleHttp\Promise\Create;
use GuzzleHttp\Promise\Utils;

require __DIR__ . '/../support/libraries.php';
load('GuzzleHttp');
$origin = Server::http();
$body = fn ($response) => (string) $response->getBody();

show('callbacks that wait', fan([3, 1, 2], function ($n) {
    $later = fn (int $delay, int $value) => Create::promiseFor($value)->then(fn () => after($delay, $value));
    return array_sum(Utils::all([$later($n, $n), $later(4, 0)])->wait());
}));

$slowClient = function (int $milliseconds) {
    $stack = HandlerStack::create();
    $stack->push(Middleware::mapResponse(fn ($response) => after($milliseconds, $response)));
    return new Client(['handler' => $stack, 'proxy' => '']);
};
$thrice = function (Client $client, int $n) use ($origin, $body) {
    $promises = array_map(fn () => $client->getAsync($origin->url("/echo/$n"))->then($body), [1, 2, 3]);
    return implode(Utils::all($promises)->wait());
};
show('middleware that waits', fan(range(1, 9), fn ($n) => $thrice($slowClient(1 + $n % 4), $n)));
$shared = $slowClient(2);
show('on one client', fan(range(1, 9), fn ($n) => $thrice($shared, $n)));

$client = new Client(['proxy' => '']);
$via = fn ($url) => str_replace('/meet/', '/via/meet/', $url);
show('async overlaps', meeting($origin, fn ($url) => $client->getAsync($url)->then($body)->wait()));
show('a client each', meeting($origin, fn ($url) => $body((new Client(['proxy' => '']))->getAsync($url)->wait())));
show('a redirect overlaps', meeting($origin, fn ($url) => $body($client->get($via($url)))));
show('an async one too', meeting($origin, fn ($url) => $body($client->getAsync($via($url))->wait())));

class Tenant
{
    #[Phaenon\Concurrent\PerTask] public static $name;
}
$common = $client->getAsync($origin->url('/echo/all'));
show('callbacks are their own task\'s', fan(['a', 'b', 'c'], function ($name) use ($client, $origin, $common, $via) {
    Tenant::$name = $name;
    $note = fn () => Tenant::$name .= $name;
    $promises = [
        $common->then($note),
        Create::promiseFor(1)->then($note),
        $client->getAsync($origin->url("/via/echo/$name"))->then(fn () => Create::promiseFor(1))->then($note),
    ];
    usleep($name === 'b' ? 1000 : 50_000);
    Utils::all($promises)->wait();
    return Tenant::$name;
}));
?>
--EXPECT--
callbacks that wait: [3,1,2]
middleware that waits: ["111","222","333","444","555","666","777","888","999"]
on one client: ["111","222","333","444","555","666","777","888","999"]
async overlaps: ["a","b","c"]
a client each: ["a","b","c"]
a redirect overlaps: ["a","b","c"]
an async one too: ["a","b","c"]
callbacks are their own task's: ["aaaa","bbbb","cccc"]

