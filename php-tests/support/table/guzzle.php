<?php

use GuzzleHttp\Client;
use GuzzleHttp\Promise\Create;

$start = function () {
    static $origin;
    require_once __DIR__ . '/../siblings.php';
    load('GuzzleHttp');
    return [$origin ??= Server::http(), new Client(['proxy' => '']), fn ($response) => (string) $response->getBody()];
};

return [
    'library' => 'Guzzle',
    'Overlaps' => [
        'Synchronous and asynchronous requests, also on one client' => function () use ($start) {
            [$origin, $client, $body] = $start();
            return meeting($origin, fn ($url) => $body($client->get($url))) === ['a', 'b', 'c']
                && meeting($origin, fn ($url) => $client->getAsync($url)->then($body)->wait()) === ['a', 'b', 'c'];
        },
    ],
    'Takes turns' => [
        'Promise callbacks that wait' => function () use ($start) {
            $start();
            $code = fn ($wait, $name) => Create::promiseFor($name)->then(fn ($it) => $wait() ?? $it)->wait();
            return !overlapping($code, $results) && $results === ['a' => 'a', 'b' => 'b'];
        },
        'a promise that tasks share' => function () use ($start) {
            [$origin, $client, $body] = $start();
            $promise = $client->getAsync($origin->url('/slow/a'))->then($body);
            return runsAlone(fn () => $promise->wait(), 'a');
        },
    ],
];
