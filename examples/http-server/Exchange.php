<?php

declare(strict_types=1);

namespace Example\Http;

/**
 * The $sapi object of one request. A short response leaves in a single write, with its length;
 * one that is long or flushed is sent in chunks.
 */
final class Exchange
{
    public const HOLD = 64 * 1024;

    private const REASONS = [
        200 => 'OK', 201 => 'Created', 204 => 'No Content', 301 => 'Moved Permanently', 302 => 'Found',
        303 => 'See Other', 304 => 'Not Modified', 400 => 'Bad Request', 401 => 'Unauthorized',
        403 => 'Forbidden', 404 => 'Not Found', 500 => 'Internal Server Error',
    ];

    private string $head = '';
    private string $body = '';
    private bool $hasBody = true;
    private bool $isFinished = false;
    private bool $isGone = false;
    private bool $keepAlive;
    private bool $owesContinue;
    private int $unread;

    public function __construct(private readonly Request $request, private readonly Connection $connection)
    {
        $this->keepAlive = $request->keepsAlive();
        $this->owesContinue = $request->body === null && $request->expectsContinue();
        $this->unread = $request->body === null ? $request->length : 0;
    }

    public function name(): string
    {
        return 'phaenon-example';
    }

    /** @return array<string, int|string|null> */
    public function request_info(): array
    {
        return [
            'method' => $this->request->method,
            'content_type' => $this->request->headers['HTTP_CONTENT_TYPE'] ?? null,
            'content_length' => $this->request->length,
            'query_string' => $this->request->query,
            'request_uri' => $this->request->uri,
            'protocol' => $this->request->protocol,
        ];
    }

    public function read(int $length): string
    {
        if ($this->unread === 0) {
            return $this->request->body === null ? '' : fread($this->request->body, $length);
        }
        if ($this->owesContinue) {
            $this->owesContinue = false;
            $this->connection->write("HTTP/1.1 100 Continue\r\n\r\n");
        }
        $bytes = $this->connection->read(min($length, $this->unread));
        $this->unread -= \strlen($bytes);

        return $bytes;
    }

    /** @param list<string> $headers */
    public function send_headers(int $status, ?string $statusLine, array $headers): void
    {
        $this->hasBody = $this->request->method !== 'HEAD' && $status >= 200 && $status !== 204 && $status !== 304;
        $reason = explode(' ', $statusLine ?? '', 3)[2] ?? self::REASONS[$status] ?? '';
        $this->head = "HTTP/1.1 $status $reason\r\n";
        // Framing is the server's business: a page's wrong length would spill into the next response.
        foreach (preg_grep('~^(content-length|transfer-encoding|connection):~i', $headers, PREG_GREP_INVERT) as $line) {
            $this->head .= "$line\r\n";
        }
    }

    public function write(string $bytes): bool
    {
        $this->body .= $bytes;

        return \strlen($this->body) < self::HOLD || $this->send(last: false);
    }

    public function flush(): void
    {
        $this->send(last: false);
    }

    public function connection_aborted(): bool
    {
        return $this->isGone;
    }

    public function finish_request(): void
    {
        $this->isFinished = $this->send(last: true);
    }

    /** Says whether the connection can take another request, before which stands what the page left unread. */
    public function skipRest(): bool
    {
        while ($this->isFinished && $this->unread > 0 && $this->read(self::HOLD) !== '') {
            // Nobody wants it.
        }

        return $this->isFinished && $this->keepAlive && $this->unread === 0;
    }

    private function send(bool $last): bool
    {
        $chunked = $this->request->protocol === '1.1' && !($last && $this->head !== '');
        $bytes = $this->head === '' ? '' : $this->completeHead($chunked, $last);
        if ($this->hasBody && $this->body !== '') {
            $bytes .= $chunked ? dechex(\strlen($this->body)) . "\r\n$this->body\r\n" : $this->body;
        }
        if ($this->hasBody && $chunked && $last) {
            $bytes .= "0\r\n\r\n";
        }
        $this->head = $this->body = '';

        return !$this->isGone = $this->isGone || !$this->connection->write($bytes);
    }

    private function completeHead(bool $chunked, bool $last): string
    {
        if ($this->owesContinue) {
            // The client was never asked for its body, so there is no telling whether it will come.
            $this->owesContinue = $this->keepAlive = false;
            $this->unread = 0;
        }
        $this->keepAlive = $this->keepAlive && !$this->connection->isDraining;

        return $this->head . match (true) {
            $this->hasBody && $chunked => "Transfer-Encoding: chunked\r\n",
            $this->hasBody && $last => 'Content-Length: ' . \strlen($this->body) . "\r\n",
            default => '',
        } . ($this->keepAlive ? "\r\n" : "Connection: close\r\n\r\n");
    }
}
