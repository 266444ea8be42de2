<?php

declare(strict_types=1);

namespace Phaenon\Tests;

/** A stream whose far end is another process, which follows steps: a string is sent, and peer.php has the rest. */
final class Link
{
    /** @var resource|null */
    public mixed $stream = null;
    /** @var array<string, array{resource, array<int, resource>}> peers to use again, since starting one is slow */
    private static array $peers = [];
    private mixed $process;
    private array $pipes;
    private int $unanswered = 0;

    /**
     * @param string $role 'source' is read from, 'sink' is written to, and 'peer' starts with no stream
     * @param int $hold how many microseconds later() holds its steps back, unless release() comes first
     */
    public function __construct(string $role, string $transport, string $namespace, private int $hold)
    {
        [$near, $far] = $role === 'sink' ? ['w', 'r'] : ['r', 'w'];
        $control = [3 => ['pipe', 'r'], 4 => ['pipe', 'w']];
        if ($transport === 'pipe') {
            $data = [($far === 'w' ? 1 : 0) => ['pipe', $far]];
            $this->process = proc_open([PHP_BINARY, '-n', __DIR__ . '/peer.php'], $data + $control, $pipes);
            $this->pipes = $pipes;
            $this->stream = $pipes[key($data)];
            $this->now(['open', null, $far]);
            return;
        }
        self::$peers[$role] ??= [proc_open(php_command(__DIR__ . '/peer.php'), $control, $pipes), $pipes];
        [$this->process, $this->pipes] = self::$peers[$role];
        if ($role === 'peer') {
            return;
        }
        $this->stream = match ($transport) {
            'tcp', 'unix', 'tls', 'udp' => $this->connect($transport),
            'fifo' => $this->open(fifo(), $near, $far),
            'wrapped' => Relay::over($this->connect('tcp'), $namespace),
            'filtered' => $this->connect('tcp'),
            'high' => [low_descriptors(), $this->connect('tcp')][1],
        };
        if ($transport === 'filtered') {
            stream_filter_append($this->stream, 'string.rot13');
            stream_filter_append($this->stream, 'string.rot13');
        }
        $this->ask();
        if ($transport === 'tls' && $role === 'sink') {
            fread($this->now('.'), 1); // closing with session tickets unread would reset the connection
        }
    }

    /** Returns the stream once the peer has taken the steps. */
    public function now(string|array ...$steps): mixed
    {
        $this->ask(...$steps);
        return $this->stream;
    }

    /** Returns the stream at once. The peer takes the steps when the caller is waiting. */
    public function later(string|array ...$steps): mixed
    {
        $this->tell(['hold', $this->hold], ...$steps);
        return $this->stream;
    }

    public function release(): void
    {
        $this->tell();
    }

    /** Returns what the peer answers to the steps. */
    public function ask(string|array ...$steps): ?string
    {
        for ($this->tell(...$steps); $this->unanswered > 0; $this->unanswered--) {
            $answer = fgets($this->pipes[4]);
        }
        return json_decode($answer, flags: JSON_THROW_ON_ERROR);
    }

    /** Closes both ends, and returns what the peer received. */
    public function finish(): ?string
    {
        is_resource($this->stream) && @fclose($this->stream);
        return $this->ask(['report'], ['forget']);
    }

    private function tell(string|array ...$steps): void
    {
        $order = serialize($steps);
        fwrite($this->pipes[3], pack('N', strlen($order)) . $order);
        $this->unanswered++;
    }

    private function connect(string $scheme): mixed
    {
        $address = $this->ask(['listen', $scheme, $scheme === 'tls' ? certificate() : null]);
        $this->tell([$scheme === 'udp' ? 'greeted' : 'accept']);
        $stream = stream_socket_client($address, context: $scheme === 'tls' ? tls_context() : null);
        $scheme === 'udp' && fwrite($stream, '.');
        return $stream;
    }

    private function open(string $path, string $near, string $far): mixed
    {
        $this->tell(['open', $path, $far]);
        return fopen($path, "{$near}e");
    }
}
