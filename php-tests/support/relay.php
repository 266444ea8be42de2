<?php

declare(strict_types=1);

namespace Phaenon\Tests;

/** A user wrapper that passes reads and writes on to another stream. */
final class Relay
{
    public mixed $context;
    private mixed $inner;
    private string $namespace;

    /** @return resource */
    public static function over(mixed $inner, string $namespace = 'phasync\hooked\\'): mixed
    {
        in_array('relay', stream_get_wrappers(), true) || stream_wrapper_register('relay', self::class);
        return fopen('relay://', 'r+', context: stream_context_create(['relay' => compact('inner', 'namespace')]));
    }

    public function stream_open(): bool
    {
        [$this->inner, $this->namespace] = array_values(stream_context_get_options($this->context)['relay']);
        return true;
    }

    public function stream_read(int $length): string|false
    {
        return ($this->namespace . 'fread')($this->inner, $length);
    }

    public function stream_write(string $data): int|false
    {
        return ($this->namespace . 'fwrite')($this->inner, $data);
    }

    public function stream_eof(): bool
    {
        return !is_resource($this->inner) || stream_get_meta_data($this->inner)['eof'];
    }

    public function stream_stat(): array|false
    {
        return false;
    }

    public function stream_cast(): mixed
    {
        return $this->inner;
    }

    public function stream_set_option(int $option, int $first, ?int $second): bool
    {
        return match ($option) {
            STREAM_OPTION_BLOCKING => stream_set_blocking($this->inner, (bool) $first),
            STREAM_OPTION_READ_TIMEOUT => stream_set_timeout($this->inner, $first, $second),
            default => false,
        };
    }

    public function stream_close(): void
    {
        is_resource($this->inner) && fclose($this->inner);
    }
}
