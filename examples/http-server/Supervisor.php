<?php

declare(strict_types=1);

namespace Example\Http;

/** Keeps a number of workers on one port, and replaces each that ends. Needs pcntl. */
final class Supervisor
{
    private const SIGNALS = [SIGCHLD, ...Worker::STOP_SIGNALS];

    /** @param resource $listener */
    public function __construct(private readonly mixed $listener, private readonly Worker $worker)
    {
    }

    public function run(int $workers): void
    {
        // The workers stop when our end is closed, so they do not outlive us even if we are killed.
        [$ours, $theirs] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
        pcntl_sigprocmask(SIG_BLOCK, self::SIGNALS);
        $running = 0;
        do {
            for (; pcntl_wait($status, WNOHANG) > 0; $running--) {
                error_log('Replacing a worker that has ended');
                // A page that keeps failing must not make this a busy loop.
                usleep(20_000);
            }
            for (; $running < $workers && ($child = pcntl_fork()) !== -1; $running++) {
                if ($child === 0) {
                    fclose($ours);
                    pcntl_sigprocmask(SIG_UNBLOCK, self::SIGNALS);
                    $this->worker->run($theirs);
                    exit;
                }
            }
        } while (!\in_array(@pcntl_sigtimedwait(self::SIGNALS, seconds: 1), Worker::STOP_SIGNALS, true));

        fclose($this->listener);
        fclose($ours);
        while (pcntl_wait($status) > 0) {
            // Each answers the requests that it has begun.
        }
    }
}
