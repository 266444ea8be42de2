<?php

declare(strict_types=1);

namespace Phaenon\WordPress;

use Phaenon\Concurrent\Pool;
use Phaenon\Concurrent\Semaphore;
use Phaenon\Internal\Tasks;

/** @internal The further connections of one `$wpdb`. */
final class Readers
{
    private readonly Pool $pool;

    /** @var array<int, Semaphore> Held by each task that is reading, by its id. */
    private array $reading = [];

    public function __construct(\wpdb $main, string $sqlMode)
    {
        $size = \defined('PHAENON_POOL_SIZE') ? \constant('PHAENON_POOL_SIZE') : 8;
        if (!\is_int($size) || $size < 1) {
            throw new \ValueError('PHAENON_POOL_SIZE must be an integer greater than 0');
        }
        $this->pool = new Pool(static function () use ($main, $sqlMode): Reader {
            $reader = @new Reader($main, $sqlMode);
            return $reader->ready ? $reader : throw new \mysqli_sql_exception();
        }, $size);
    }

    /**
     * See {@see Reader::read()}.
     *
     * @return ?array<string, mixed>
     */
    public function read(string $sql, \Closure $accepts): ?array
    {
        try {
            return $this->pool->use(function (Reader $reader) use ($sql, $accepts): ?array {
                try {
                    $this->reading[Tasks::id()] = $turn = new Semaphore(1);
                    return $turn->use(fn (): ?array => $reader->read($sql, $accepts));
                } finally {
                    unset($this->reading[Tasks::id()]);
                }
            });
        } catch (\mysqli_sql_exception) {
            return null;
        }
    }

    /** The server keeps a read's tables locked until its rows have been fetched, which a parked task cannot do. */
    public function finish(): void
    {
        foreach (\array_diff_key($this->reading, [Tasks::id() => true]) as $turn) {
            $turn->use(static fn (): null => null);
        }
    }
}
