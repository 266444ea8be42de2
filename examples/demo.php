<?php

// Does the same slow work twice, first in turn and then in a Scope, and cancels a call that is stuck.

declare(strict_types=1);

use Amp\CancelledException;
use Phaenon\Concurrent\Scope;

use function phasync\hooked\{fclose, fgets, fwrite, shell_exec, usleep};
use function phasync\hooked\{stream_get_contents, stream_socket_accept, stream_socket_client};

const ENDPOINTS = 100;
const ENDPOINT_SECONDS = 0.04;
const PROCESSES = 4;
const PROCESS_SECONDS = 0.25;
const DEADLINE_SECONDS = 0.2;

/** @param resource $listener */
function serve($listener): never
{
    while (true) {
        $client = stream_socket_accept($listener, -1);
        Scope::spawn(function () use ($client): void {
            $path = explode(' ', fgets($client))[1];
            fgets($client);
            usleep((int) (($path === '/stuck' ? 3600 : ENDPOINT_SECONDS) * 1e6));
            fwrite($client, "HTTP/1.0 200 OK\r\n\r\nanswer to $path");
            fclose($client);
        });
    }
}

function fetch(string $address, string $path): string
{
    $socket = stream_socket_client("tcp://$address");
    fwrite($socket, "GET $path HTTP/1.0\r\n\r\n");

    return explode("\r\n\r\n", stream_get_contents($socket), 2)[1];
}

/** @return list<string> */
function timed(string $label, Closure $work): array
{
    $start = hrtime(true);
    $results = $work();
    printf("  %-11s %d results in %.2f s\n", $label, count($results), (hrtime(true) - $start) / 1e9);

    return $results;
}

function demo(string $address): void
{
    $jobs = [];
    for ($i = 1; $i <= ENDPOINTS; $i++) {
        $jobs[] = fn (): string => fetch($address, "/item/$i");
    }
    for ($i = 1; $i <= PROCESSES; $i++) {
        $jobs[] = fn (): string => shell_exec('sleep ' . PROCESS_SECONDS . "; echo process $i");
    }
    $run = fn (Closure $job): string => $job();

    printf("%d endpoints that take %.2f s each, ", ENDPOINTS, ENDPOINT_SECONDS);
    printf("and %d child processes that take %.2f s each:\n", PROCESSES, PROCESS_SECONDS);
    $inTurn = timed('in turn:', fn (): array => array_map($run, $jobs));
    $inScope = timed('in a Scope:', fn (): array => Scope::map($jobs, $run));
    echo $inTurn === $inScope ? "  The results are the same, in the same order.\n" : "  The results differ!\n";

    printf("An endpoint that never answers, under a deadline of %.2f s:\n", DEADLINE_SECONDS);
    $start = hrtime(true);
    try {
        Scope::run(fn (): string => fetch($address, '/stuck'), timeout: DEADLINE_SECONDS);
    } catch (CancelledException $cancelled) {
        printf("  cancelled after %.2f s by %s\n", (hrtime(true) - $start) / 1e9, $cancelled->getPrevious()::class);
    }
}

$options = stream_context_create(['socket' => ['backlog' => ENDPOINTS]]);
$listener = stream_socket_server('tcp://127.0.0.1:0', context: $options);

// The endpoints are tasks of this process too. When the demo is over, first() cancels them.
Scope::first([
    fn (): never => serve($listener),
    function () use ($listener): void {
        demo(stream_socket_get_name($listener, false));
    },
]);
