<?php

declare(strict_types=1);

namespace Example\Http;

/** The head of an HTTP/1.x request. */
final class Request
{
    public const MAX_BODY = 64 * 1024 * 1024;

    public readonly string $method;
    public readonly string $uri;
    public readonly string $path;
    public readonly string $query;
    public readonly string $protocol;
    /** Null until a chunked body has been received. */
    public ?int $length;
    /** @var resource|null a chunked body, which is received before the page runs so that this knows its length */
    public mixed $body = null;
    /** @var array<string, string> named as in $_SERVER */
    public readonly array $headers;

    /** @throws \DomainException whose code is the status to refuse the request with */
    public function __construct(string $head)
    {
        $lines = explode("\r\n", $head);
        if (!preg_match('~^([A-Z]+) ((/[^?\0- ]*)\??([^\0- ]*)) HTTP/(1\.[01])$~D', array_shift($lines), $start)) {
            throw new \DomainException('Bad Request', 400);
        }
        [, $this->method, $this->uri, $this->path, $this->query, $this->protocol] = $start;

        $headers = [];
        foreach ($lines as $line) {
            if (!preg_match('~^([\w.-]+):([^\0\r\n]*)$~D', $line, $field)) {
                throw new \DomainException('Bad Request', 400);
            }
            // Content_Length must not pass for Content-Length.
            if (!str_contains($field[1], '_')) {
                $name = 'HTTP_' . strtoupper(strtr($field[1], '-', '_'));
                $earlier = isset($headers[$name]) ? $headers[$name] . ($name === 'HTTP_COOKIE' ? '; ' : ', ') : '';
                $headers[$name] = $earlier . trim($field[2]);
            }
        }
        $this->headers = $headers;

        $length = $headers['HTTP_CONTENT_LENGTH'] ?? '0';
        $coding = $headers['HTTP_TRANSFER_ENCODING'] ?? null;
        $this->length = match (true) {
            $coding !== null => match (true) {
                // A proxy in front might go by the other framing.
                isset($headers['HTTP_CONTENT_LENGTH']), $this->protocol === '1.0'
                    => throw new \DomainException('Bad Request', 400),
                strcasecmp($coding, 'chunked') !== 0 => throw new \DomainException('Not Implemented', 501),
                default => null,
            },
            $length === '' || trim($length, '0..9') !== '' => throw new \DomainException('Bad Request', 400),
            (float) $length > self::MAX_BODY => throw new \DomainException('Content Too Large', 413),
            default => (int) $length,
        };
    }

    public function keepsAlive(): bool
    {
        return $this->protocol === '1.1' && stripos($this->headers['HTTP_CONNECTION'] ?? '', 'close') === false;
    }

    public function expectsContinue(): bool
    {
        return isset($this->headers['HTTP_EXPECT']) && $this->protocol === '1.1';
    }

    /**
     * @param array<string, string> $connection
     * @param array<string, string> $page
     * @return array<string, string|int|float> $_SERVER, with what it says of those two
     */
    public function variables(array $connection, array $page): array
    {
        $headers = $this->headers;
        $now = microtime(true);
        $variables = array_merge([
            'REQUEST_METHOD' => $this->method,
            'REQUEST_URI' => $this->uri,
            'REQUEST_TIME' => (int) $now,
            'REQUEST_TIME_FLOAT' => $now,
            'QUERY_STRING' => $this->query,
            'SERVER_PROTOCOL' => "HTTP/$this->protocol",
        ], $connection, $page, $headers);
        // Most requests are for the same host as the last.
        static $host = '', $match = [];
        if ($host !== ($headers['HTTP_HOST'] ?? '')) {
            preg_match('~^([\w.-]+|\[[\da-f:.]+\])(:\d*)?$~iD', $host = $headers['HTTP_HOST'] ?? '', $match);
        }
        $match === [] || $variables['SERVER_NAME'] = $match[1];
        if (isset($headers['HTTP_CONTENT_TYPE'])) {
            $variables['CONTENT_TYPE'] = $headers['HTTP_CONTENT_TYPE'];
        }
        if (isset($headers['HTTP_CONTENT_LENGTH']) || $this->body !== null) {
            $variables['CONTENT_LENGTH'] = (string) $this->length;
        }
        if (isset($headers['HTTP_AUTHORIZATION'])) {
            [$scheme, $secret] = explode(' ', $headers['HTTP_AUTHORIZATION'], 2) + [1 => ''];
            [$user, $password] = explode(':', base64_decode($secret), 2) + [1 => null];
            $variables += match (strtolower($scheme)) {
                'basic' => $password === null ? [] : ['PHP_AUTH_USER' => $user, 'PHP_AUTH_PW' => $password],
                'digest' => ['PHP_AUTH_DIGEST' => $secret],
                default => [],
            };
        }

        return $variables;
    }

    /** @return array<mixed> as PHP would fill $_COOKIE */
    public function cookies(): array
    {
        if (!isset($this->headers['HTTP_COOKIE'])) {
            return [];
        }
        $pairs = [];
        foreach (explode(';', $this->headers['HTTP_COOKIE']) as $cookie) {
            [$name, $value] = explode('=', ltrim($cookie), 2) + [1 => ''];
            $pairs[$name] ??= rawurlencode($name) . '=' . rawurlencode(rawurldecode($value));
        }
        parse_str(implode('&', $pairs), $cookies);

        return $cookies;
    }
}
