<?php

declare(strict_types=1);

namespace Example\Http;

use Amp\Cancellation;
use Amp\CancelledException;
use Amp\DeferredCancellation;
use Amp\SignalCancellation;
use Phaenon\Concurrent\Scope;

use function phasync\hooked\fread;
use function phasync\hooked\stream_socket_accept;

/** One process, with a task for each connection. */
final class Worker
{
    /** SIGINT and SIGTERM, which only pcntl has names for. */
    public const STOP_SIGNALS = [2, 15];

    /** @param resource $listener */
    public function __construct(private readonly mixed $listener, private readonly Site $site)
    {
        // Another worker may be quicker to take a connection.
        stream_set_blocking($listener, false);
    }

    /**
     * Serves until it is told to stop, and then until the requests that have begun are answered.
     *
     * @param resource|null $leash A socket whose other end is closed to stop this worker.
     */
    public function run(mixed $leash = null): void
    {
        Scope::run(function () use ($leash): void {
            $stop = new DeferredCancellation();
            Scope::spawn(static function () use ($leash, $stop): void {
                self::unless(new SignalCancellation(self::STOP_SIGNALS), static function () use ($leash): void {
                    while ($leash === null || !feof($leash)) {
                        $leash === null ? Scope::sleep(INF) : fread($leash, 1);
                    }
                });
                $stop->cancel();
            });

            $open = new \WeakMap();
            while ($connection = self::unless($stop->getCancellation(), $this->accept(...))) {
                $open[$connection] = true;
                Scope::spawn(fn () => $connection->serve($this->site));
            }
            fclose($this->listener);
            foreach ($open as $connection => $_) {
                $connection->drain();
            }
        });
    }

    private function accept(): Connection
    {
        while (!$socket = @stream_socket_accept($this->listener, -1, $peer)) {
            // Another worker has got it, or descriptors have run out until a connection ends.
            Scope::sleep(0.002);
        }
        stream_set_blocking($socket, true);

        return new Connection($socket, (string) $peer);
    }

    /** What $wait returns, or null if it is cancelled. */
    private static function unless(Cancellation $cancellation, \Closure $wait): mixed
    {
        try {
            return $cancellation->isRequested() ? null : Scope::run($wait, cancellation: $cancellation);
        } catch (CancelledException) {
            return null;
        }
    }
}
