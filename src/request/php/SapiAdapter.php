<?php

namespace Phaenon\Internal;

use function phasync\hooked\fread;
use function phasync\hooked\fwrite;

/** Checks a $sapi object, and gives its two dialects (streams, or write() and read()) one shape. */
final class SapiAdapter
{
    private const METHODS = [
        'name', 'request_info', 'send_headers', 'write', 'output', 'read', 'input', 'flush', 'connection_aborted',
        'finish_request',
    ];

    /** @var array<int, int> For each non-blocking stream that is blocking for now, how many calls need that. */
    private static array $blocked = [];

    /** @var array<string, array<string, bool>> For each class of $sapi objects, which of the methods it has. */
    private static array $classes = [];

    // The extension reads these seven. PHP writes faster to a property that has a default.
    private string $name = '';
    private string $method = '';
    private ?string $contentType = null;
    private int $contentLength = 0;
    private ?string $queryString = null;
    private ?string $uri = null;
    private int $protocol = 1001;

    private ?object $sapi = null;
    /** @var array<string, bool> */
    private array $has = [];
    /** @var resource|null */
    private mixed $output = null;
    /** @var resource|null */
    private mixed $input = null;

    public function __construct(object $sapi)
    {
        $this->sapi = $sapi;
        $this->has = $has = self::$classes[$sapi::class] ??= self::inspect($sapi);
        $name = $sapi->name();
        $this->name = \is_string($name) ? $name : throw self::wrongResult('name', 'a string', $name);
        $info = $has['request_info'] ? $sapi->request_info() : [];
        $this->describe(\is_array($info) ? $info : throw self::wrongResult('request_info', 'an array', $info));

        if (!$has['write'] && !self::isStream($this->output = $sapi->output())) {
            throw self::wrongResult('output', 'a stream', $this->output);
        }
        if (!$has['read'] && $has['input'] && ($this->input = $sapi->input()) !== null) {
            self::isStream($this->input) || throw self::wrongResult('input', 'a stream or null', $this->input);
        }
    }

    /** @param list<string> $headers */
    public function sendHeaders(int $status, ?string $statusLine, array $headers): void
    {
        $this->sapi->send_headers($status, $statusLine, $headers);
    }

    /** False if the client has gone. */
    public function write(string $bytes): bool
    {
        if ($this->output === null) {
            return $this->sapi->write($bytes) !== false;
        }

        return self::transfer($this->output, fn (): mixed => fwrite($this->output, $bytes)) === \strlen($bytes);
    }

    /** Up to $length bytes of the body, or '' at its end. */
    public function read(int $length): string
    {
        if ($this->input !== null) {
            return (string) self::transfer($this->input, fn (): mixed => fread($this->input, $length));
        }
        $bytes = $this->has['read'] ? $this->sapi->read($length) : '';

        return match (true) {
            !\is_string($bytes) => throw self::wrongResult('read', 'a string', $bytes),
            \strlen($bytes) > $length => throw new \ValueError("\$sapi->read($length) returned more than that"),
            default => $bytes,
        };
    }

    public function flush(): void
    {
        if ($this->has['flush']) {
            $this->sapi->flush();
        }
    }

    public function finish(): void
    {
        if ($this->has['finish_request']) {
            $this->sapi->finish_request();
        }
    }

    public function isGone(): bool
    {
        return $this->has['connection_aborted'] && $this->sapi->connection_aborted();
    }

    /** @param array<mixed> $info */
    private function describe(array $info): void
    {
        // PHP's own code takes it for granted that there is a method.
        $this->method = \is_string($it = $info['method'] ?? 'GET') ? $it : throw self::wrongInfo('method', $it);
        if (($it = $info['content_type'] ?? null) !== null) {
            $this->contentType = \is_string($it) ? $it : throw self::wrongInfo('content_type', $it);
        }
        if (($it = $info['query_string'] ?? null) !== null) {
            $this->queryString = \is_string($it) ? $it : throw self::wrongInfo('query_string', $it);
        }
        if (($it = $info['request_uri'] ?? null) !== null) {
            $this->uri = \is_string($it) ? $it : throw self::wrongInfo('request_uri', $it);
        }
        if (($it = $info['protocol'] ?? '') !== '1.1') {
            \is_string($it) || throw self::wrongInfo('protocol', $it);
            // @mago-expect analysis:invalid-type-cast (anything but a number means HTTP/1.0)
            $this->protocol = (float) \ltrim($it, 'HTP/') > 1.0 ? 1001 : 1000;
        }
        if (($it = $info['content_length'] ?? 0) !== 0 && $it !== '') {
            \is_numeric($it) || throw self::wrongInfo('content_length', $it, 'a number');
            $this->contentLength = (int) $it;
        }
    }

    /** @return array<string, bool> */
    private static function inspect(object $sapi): array
    {
        $has = [];
        foreach (self::METHODS as $method) {
            $has[$method] = \method_exists($sapi, $method) && \is_callable([$sapi, $method]);
        }
        $missing = match (true) {
            !$has['name'] => 'name()',
            !$has['send_headers'] => 'send_headers()',
            !$has['write'] && !$has['output'] => 'output() or write()',
            default => null,
        };
        if ($missing !== null) {
            throw new \Error("phasync\\hooked\\sapi(): Argument #2 (\$sapi) must have a public method $missing");
        }

        return $has;
    }

    /**
     * Reads or writes as on a blocking stream. A client that has gone raises no notice.
     *
     * @param resource $stream
     */
    private static function transfer(mixed $stream, \Closure $transfer): int|string|false
    {
        if (!\is_resource($stream)) {
            return false;
        }
        \set_error_handler(static fn (): bool => true, \E_NOTICE | \E_WARNING);
        $id = \get_resource_id($stream);
        $unblock = isset(self::$blocked[$id])
            || !(\stream_get_meta_data($stream)['blocked'] ?? true) && \stream_set_blocking($stream, true);
        if ($unblock) {
            self::$blocked[$id] = (self::$blocked[$id] ?? 0) + 1;
        }
        try {
            return $transfer();
        } catch (\TypeError $error) {
            // @mago-expect analysis:never-return (the stream may have been closed meanwhile)
            return \is_resource($stream) ? throw $error : false;
        } finally {
            if ($unblock && --self::$blocked[$id] === 0) {
                unset(self::$blocked[$id]);
                \is_resource($stream) && \stream_set_blocking($stream, false);
            }
            \restore_error_handler();
        }
    }

    private static function isStream(mixed $value): bool
    {
        return \is_resource($value) && \str_ends_with(\get_resource_type($value), 'stream');
    }

    private static function wrongResult(string $method, string $expected, mixed $got): \TypeError
    {
        return new \TypeError("\$sapi->$method() must return $expected, " . \get_debug_type($got) . ' returned');
    }

    private static function wrongInfo(string $key, mixed $got, string $expected = 'a string'): \TypeError
    {
        $type = \get_debug_type($got);

        return new \TypeError("\$sapi->request_info() must give $expected as \"$key\", $type given");
    }
}
