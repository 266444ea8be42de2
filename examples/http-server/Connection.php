<?php

declare(strict_types=1);

namespace Example\Http;

use function phasync\hooked\fclose;
use function phasync\hooked\fread;
use function phasync\hooked\fwrite;

/** One client's socket. A silent client is dropped after default_socket_timeout. */
final class Connection
{
    private const MAX_HEAD = 32 * 1024;

    /** @var array<string, string> what $_SERVER says of it */
    public readonly array $variables;
    public bool $isDraining = false;
    private bool $isIdle = false;
    private string $received = '';

    /** @param resource $socket */
    public function __construct(private readonly mixed $socket, string $peer)
    {
        $split = static fn (string $name): array => preg_split('~:(?=\d+$)~', $name) + [1 => ''];
        [[$client, $from], [$server, $port]] = [$split($peer), $split((string) stream_socket_get_name($socket, false))];
        $this->variables = [
            'REMOTE_ADDR' => trim($client, '[]'), 'REMOTE_PORT' => $from,
            'SERVER_NAME' => $server, 'SERVER_ADDR' => trim($server, '[]'), 'SERVER_PORT' => $port,
        ];
    }

    /** Answers requests until either side wants to close. */
    public function serve(Site $site): void
    {
        try {
            do {
                $request = $this->readRequest();
            } while ($request !== null && $site->answer($request, $this));
        } catch (\DomainException $refusal) {
            $status = "{$refusal->getCode()} {$refusal->getMessage()}";
            $this->write("HTTP/1.1 $status\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
        }
        fclose($this->socket);
    }

    /** Up to $length bytes, or '' once the client has gone. */
    public function read(int $length): string
    {
        if ($this->received === '') {
            return (string) @fread($this->socket, $length);
        }
        $bytes = substr($this->received, 0, $length);
        $this->received = substr($this->received, $length);

        return $bytes;
    }

    public function write(string $bytes): bool
    {
        return @fwrite($this->socket, $bytes) === \strlen($bytes);
    }

    /** Closes it after the request that has begun, if any. */
    public function drain(): void
    {
        $this->isDraining = true;
        $this->isIdle && @stream_socket_shutdown($this->socket, STREAM_SHUT_RD);
    }

    private function readRequest(): ?Request
    {
        if ($this->received === '') {
            $this->isIdle = true;
            $this->isDraining && $this->drain();
            $this->received = (string) @fread($this->socket, 8192);
            $this->isIdle = false;
        }
        $head = $this->received === '' ? null : $this->readUntil("\r\n\r\n");
        $request = $head === null ? null : new Request($head);
        $request === null || $request->length !== null || $this->readChunks($request);

        return $request;
    }

    private function readChunks(Request $request): void
    {
        if ($request->expectsContinue()) {
            $this->write("HTTP/1.1 100 Continue\r\n\r\n");
        } elseif (!isset($request->headers['HTTP_CONTENT_TYPE']) && $this->received === '') {
            // With no type and nothing sent, the client may well have no body in mind.
            [$readable, $none] = [[$this->socket], null];
            @stream_select($readable, $none, $none, 2) !== 0 || throw new \DomainException('Length Required', 411);
        }
        $bad = new \DomainException('Bad Request', 400);
        [$request->body, $request->length] = [fopen('php://temp', 'w+'), 0];
        do {
            preg_match('~^([\da-f]{1,15})(;[^\r\n]*)?$~iD', $this->readUntil("\r\n") ?? '', $line) || throw $bad;
            $request->length += $size = hexdec($line[1]);
            $request->length <= Request::MAX_BODY || throw new \DomainException('Content Too Large', 413);
            for ($left = $size; $left > 0; $left -= \strlen($bytes)) {
                ($bytes = $this->read(min($left, 65536))) !== '' || throw $bad;
                fwrite($request->body, $bytes) === \strlen($bytes)
                    || throw new \DomainException('Insufficient Storage', 507);
            }
        } while ($size > 0 && ($this->readUntil("\r\n") === '' || throw $bad));
        while (($this->readUntil("\r\n") ?? throw $bad) !== '') {
            // A trailer, which PHP has no place for.
        }
        rewind($request->body);
    }

    /** What comes before $delimiter, or null if the client has gone. */
    private function readUntil(string $delimiter): ?string
    {
        while (($end = strpos($this->received, $delimiter)) === false) {
            if (\strlen($this->received) > self::MAX_HEAD) {
                throw new \DomainException('Request Header Fields Too Large', 431);
            }
            $bytes = (string) @fread($this->socket, 8192);
            if ($bytes === '') {
                return null;
            }
            $this->received .= $bytes;
        }
        $text = substr($this->received, 0, $end);
        $this->received = substr($this->received, $end + \strlen($delimiter));

        return $text;
    }
}
