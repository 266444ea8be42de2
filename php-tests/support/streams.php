<?php

declare(strict_types=1);

namespace Phaenon\Tests;

require_once __DIR__ . '/common.php';

// More than the kernel buffers between two ends, so that writing it has to wait for the reader.
const FLOOD = 6 << 20;

/** Bytes in which a lost, doubled or moved piece shows. */
function payload(int $length): string
{
    return (new \Random\Randomizer(new \Random\Engine\Xoshiro256StarStar(1)))->getBytes($length);
}

/** The path of a self-signed certificate for localhost, with its key. */
function certificate(): string
{
    static $path = null;
    if ($path === null) {
        file_put_contents($path = scratch_path(), self_signed(scratch_path()));
    }
    return $path;
}

/** @return resource a context in which a server shows the certificate and a client trusts it */
function tls_context(?string $certificate = null): mixed
{
    $certificate ??= certificate();
    return stream_context_create([
        'ssl' => ['local_cert' => $certificate, 'cafile' => $certificate, 'peer_name' => 'localhost'],
        'socket' => ['tcp_nodelay' => true],
    ]);
}

/** @return array{resource, string} a listening socket on loopback and the address to connect to */
function listen(string $scheme = 'tcp', mixed $context = null): array
{
    $address = $scheme === 'unix' ? 'unix://' . scratch_path() : "$scheme://127.0.0.1:0";
    $flags = STREAM_SERVER_BIND | ($scheme === 'udp' ? 0 : STREAM_SERVER_LISTEN);
    $context ??= stream_context_create(['socket' => ['tcp_nodelay' => true, 'backlog' => 128]]);
    $server = stream_socket_server($address, $code, $message, $flags, $context);
    return [$server, "$scheme://" . stream_socket_get_name($server, false)];
}

/** @return array{list<resource>, string} what to keep open, and an address whose backlog is full: connecting waits */
function congested(): array
{
    [$server, $address] = listen('tcp', stream_context_create(['socket' => ['backlog' => 0]]));
    return [[$server, stream_socket_client($address)], $address];
}

function fifo(): string
{
    proc_close(proc_open(['mkfifo', $path = scratch_path()], [], $pipes));
    return $path;
}

/** @return array{resource, resource} both ends of a connection: the first reads what the second writes */
function pair(string $transport = 'unix'): array
{
    static $processes = [];
    if ($transport === 'unix') {
        return socket_pair();
    }
    if ($transport === 'pipe') {
        $processes[] = proc_open(['cat'], [['pipe', 'r'], ['pipe', 'w'], ['null']], $pipes);
        return [$pipes[1], $pipes[0]];
    }
    if ($transport === 'fifo') {
        $bothEnds = fopen($path = fifo(), 'r+'); // while it is open, neither end waits for the other
        return [fopen($path, 're'), fopen($path, 'we')];
    }
    $context = $transport === 'tls' ? tls_context() : stream_context_create(['socket' => ['tcp_nodelay' => true]]);
    [$server, $address] = listen('tcp', $context);
    $ends = [stream_socket_client($address, context: $context), stream_socket_accept($server)];
    if ($transport === 'tls') {
        array_map(fn ($end) => stream_set_blocking($end, false), $ends);
        do {
            $client = stream_socket_enable_crypto($ends[0], true, STREAM_CRYPTO_METHOD_TLS_CLIENT);
            $server = stream_socket_enable_crypto($ends[1], true, STREAM_CRYPTO_METHOD_TLS_SERVER);
        } while ($client === 0 || $server === 0);
        array_map(fn ($end) => stream_set_blocking($end, true), $ends);
    }
    return $ends;
}

/** @return list<resource> files that take up every descriptor that select() can watch, while they are kept */
function low_descriptors(): array
{
    return array_map(fn () => fopen('/dev/null', 're'), range(0, 1023));
}

/** Returns the stream, with a timeout short enough to sit through. */
function impatient(mixed $stream): mixed
{
    stream_set_timeout($stream, 0, 40_000);
    return $stream;
}

function non_blocking(mixed $stream): mixed
{
    stream_set_blocking($stream, false);
    return $stream;
}

function closed(): mixed
{
    fclose($stream = fopen('php://memory', 'r'));
    return $stream;
}

/** @return resource a regular file that holds the text */
function file_with(string $text, string $mode = 'r'): mixed
{
    file_put_contents($path = scratch_path(), $text);
    return fopen($path, $mode);
}

function show(mixed $value): string
{
    if (is_string($value) && strlen($value) > 200) {
        return strlen($value) . ' bytes, crc ' . crc32($value);
    }
    return json_encode($value, JSON_UNESCAPED_SLASHES | JSON_INVALID_UTF8_SUBSTITUTE);
}
