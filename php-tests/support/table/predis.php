<?php

$start = function () {
    static $relay;
    require_once __DIR__ . '/../siblings.php';
    load('Predis');
    $relay ??= Server::redis()->withLatency();
    return [$relay, ['host' => $relay->host, 'port' => $relay->port]];
};

return [
    'library' => 'Predis',
    'Overlaps' => [
        'Commands on different clients' => function () use ($start) {
            [$relay, $address] = $start();
            $clients = [new Predis\Client($address), new Predis\Client($address)];
            array_map(fn ($client) => $client->ping(), $clients);
            return askAtOnce($relay, function () use (&$clients) {
                return array_pop($clients)->echo('a');
            }, 'a');
        },
    ],
    'Takes turns' => [
        'Connecting a shared client' => function () use ($start) {
            $client = new Predis\Client($start()[1] + ['database' => 1]);
            return runsAlone(fn () => $client->connect() ?? $client->isConnected(), true);
        },
        'a shared cluster' => function () use ($start) {
            $address = $start()[1];
            $nodes = [$address + ['alias' => 'a'], $address + ['alias' => 'b']];
            $client = new Predis\Client($nodes, ['cluster' => 'predis']);
            $client->set('key', 'a');
            return runsAlone(fn () => $client->get('key'), 'a');
        },
    ],
];
