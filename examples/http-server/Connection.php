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

    private string $received = '';

    /** @param resource $socket */
    public function __construct(private readonly mixed $socket, public readonly string $peer)
    {
    }

    /** Answers requests until either side wants to close. */
    public function serve(Site $site): void
    {
        try {
            do {
                $head = $this->readHead();
            } while ($head !== null && $site->answer(new Request($head), $this));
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

    private function readHead(): ?string
    {
        while (($end = strpos($this->received, "\r\n\r\n")) === false) {
            if (\strlen($this->received) > self::MAX_HEAD) {
                throw new \DomainException('Request Header Fields Too Large', 431);
            }
            $bytes = (string) @fread($this->socket, 8192);
            if ($bytes === '') {
                return null;
            }
            $this->received .= $bytes;
        }
        $head = substr($this->received, 0, $end);
        $this->received = substr($this->received, $end + 4);

        return $head;
    }
}
