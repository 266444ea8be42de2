<?php

use PhpAmqpLib\Connection\AMQPStreamConnection;

$start = function () {
    static $relay;
    require_once __DIR__ . '/../siblings.php';
    load('PhpAmqpLib');
    return $relay ??= Server::rabbitmq()->withLatency();
};
$connect = fn (Server $relay) => new AMQPStreamConnection(
    $relay->host,
    $relay->port,
    'guest',
    'guest',
    connection_timeout: 90,
    read_write_timeout: 90,
);
$declare = fn ($connection) => $connection->channel()->queue_declare('jobs')[0];

return [
    'library' => 'php-amqplib',
    'Overlaps' => [
        'A connection that the task made' => function () use ($start, $connect, $declare) {
            $relay = $start();
            return askAtOnce($relay, fn () => $declare($connect($relay)), 'jobs');
        },
    ],
    'Takes turns' => [
        'A shared one' => function () use ($start, $connect, $declare) {
            $shared = $connect($start());
            return runsAlone(fn () => $declare($shared), 'jobs');
        },
    ],
];
