<?php

// Runs one workload on one runtime and prints its cost per operation; lower is better.
// Usage: php workloads.php RUNTIME WORKLOAD. `compare` beside this file runs them all.

declare(strict_types=1);

use Phaenon\Concurrent\Channel;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/cost.php';

/** What a workload needs from a runtime, each written the way that runtime's users write it. */
final class Runtime
{
    public function __construct(
        public Closure $enter,  // (body): runs body where it may start tasks
        public Closure $fanOut, // (n, task): runs task(0) .. task(n - 1) concurrently and joins them
        public Closure $sleep,  // (microseconds)
        public Closure $read,   // (stream, length): waits for data
        public Closure $write,  // (stream, data)
        public ?Closure $channel = null, // (capacity): its send and its receive
        public bool $blockingStreams = true,
    ) {
    }
}

function phaenon(): Runtime
{
    return new Runtime(
        static fn (Closure $body) => $body(),
        static fn (int $n, Closure $task) => Scope::run(static function () use ($n, $task): void {
            for ($i = 0; $i < $n; ++$i) {
                Scope::spawn(static fn () => $task($i));
            }
        }),
        \phasync\hooked\usleep(...),
        \phasync\hooked\fread(...),
        \phasync\hooked\fwrite(...),
        static fn (int $capacity): array => [($it = new Channel($capacity))->send(...), $it->receive(...)],
    );
}

function swoole(): Runtime
{
    Swoole\Coroutine::set([
        'hook_flags' => SWOOLE_HOOK_ALL & ~SWOOLE_HOOK_CURL & ~SWOOLE_HOOK_NATIVE_CURL,
        'max_coroutine' => 1_000_000,
    ]);

    return new Runtime(
        static fn (Closure $body) => Swoole\Coroutine\run($body),
        static function (int $n, Closure $task): void {
            $group = new Swoole\Coroutine\WaitGroup($n);
            for ($i = 0; $i < $n; ++$i) {
                Swoole\Coroutine::create(static function () use ($task, $i, $group): void {
                    $task($i);
                    $group->done();
                });
            }
            $group->wait();
        },
        static fn (int $microseconds) => usleep($microseconds),
        fread(...),
        fwrite(...),
        static fn (int $capacity): array => [($it = new Swoole\Coroutine\Channel($capacity))->push(...), $it->pop(...)],
    );
}

function amp(): Runtime
{
    require getenv('AMP_AUTOLOAD');
    $waiting = [];
    $watchers = [];

    return new Runtime(
        static fn (Closure $body) => $body(),
        static function (int $n, Closure $task): void {
            for ($i = 0, $futures = []; $i < $n; ++$i) {
                $futures[] = Amp\async(static fn () => $task($i));
            }
            Amp\Future\await($futures);
        },
        static fn (int $microseconds) => Amp\delay($microseconds / 1e6),
        static function ($stream, int $length) use (&$waiting, &$watchers): string {
            $id = (int) $stream;
            $waiting[$id] = Revolt\EventLoop::getSuspension();
            $watchers[$id] ??= Revolt\EventLoop::onReadable($stream, static function () use (&$waiting, $id): void {
                ($waiting[$id] ?? null)?->resume();
                unset($waiting[$id]);
            });
            $waiting[$id]->suspend();

            return fread($stream, $length);
        },
        fwrite(...),
        blockingStreams: false,
    );
}

function residentBytes(): int
{
    preg_match('/VmRSS:\s+(\d+)/', file_get_contents('/proc/self/status'), $m);

    return 1024 * (int) $m[1];
}

/** $scopes scopes of $width tasks, each sleeping $sleeps times for a millisecond. */
function tasks(Runtime $r, int $scopes, int $width, int $sleeps): int
{
    $done = 0;
    for ($scope = 0; $scope < $scopes; ++$scope) {
        ($r->fanOut)($width, static function () use ($r, $sleeps, &$done): void {
            for ($s = 0; $s < $sleeps; ++$s) {
                ($r->sleep)(1000);
            }
            $done += max(1, $sleeps);
        });
    }

    return $done;
}

/** $pairs socket pairs, a task at each end, passing 64 bytes back and forth. */
function pingPong(Runtime $r, int $pairs, int $trips): int
{
    for ($p = 0, $ends = []; $p < $pairs; ++$p) {
        array_push($ends, ...stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0));
    }
    $done = 0;
    ($r->fanOut)(2 * $pairs, static function (int $i) use ($r, $ends, $trips, &$done): void {
        [$end, $read, $write, $message] = [$ends[$i], $r->read, $r->write, str_repeat('x', 64)];
        stream_set_blocking($end, $r->blockingStreams);
        for ($t = 0; $t < $trips; ++$t) {
            if ($i % 2) {
                $write($end, $read($end, 64));
            } else {
                $write($end, $message);
                $done += (int) ($read($end, 64) === $message);
            }
        }
    });

    return $done;
}

/** The same reads and writes with no task and no wait: what a round trip cannot go below. */
function pingFloor(int $trips): int
{
    [$near, $far] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
    stream_set_blocking($near, false);
    stream_set_blocking($far, false);
    for ($done = $t = 0, $message = str_repeat('x', 64); $t < $trips; ++$t) {
        fwrite($near, $message);
        fwrite($far, fread($far, 64));
        $done += (int) (fread($near, 64) === $message);
    }

    return $done;
}

/** Two tasks pass a number there and back. Swoole's smallest channel holds one item, so both do. */
function roundTrips(Runtime $r, int $trips): int
{
    [[$ask, $question], [$reply, $answer], $done] = [($r->channel)(1), ($r->channel)(1), 0];
    ($r->fanOut)(2, static function (int $i) use ($ask, $question, $reply, $answer, $trips, &$done): void {
        for ($t = 0; $t < $trips; ++$t) {
            if ($i) {
                $reply($question());
            } else {
                $ask($t);
                $done += (int) ($answer() === $t);
            }
        }
    });

    return $done;
}

/** $senders tasks send to one. */
function fanIn(Runtime $r, int $senders, int $each): int
{
    [[$send, $receive], $done] = [($r->channel)(1), 0];
    ($r->fanOut)($senders + 1, static function (int $i) use ($send, $receive, $senders, $each, &$done): void {
        for ($t = $i ? $each : $senders * $each; $t > 0; --$t) {
            $i ? $send(1) : $done += $receive();
        }
    });

    return $done;
}

/** Resident bytes per task while $count tasks wait at once. */
function parkedBytes(Runtime $r, int $count): float
{
    $before = residentBytes();
    $started = $peak = 0;
    ($r->fanOut)($count, static function () use ($r, $count, &$started, &$peak): void {
        if (++$started === $count) {
            $peak = residentBytes();
        }
        while ($peak === 0) {
            ($r->sleep)(200_000);
        }
    });

    return ($peak - $before) / $count;
}

[, $runtimeName, $workload] = $argv;
if ($runtimeName === 'floor') {
    exit(timePer(80_000, fn () => pingFloor(80_000)));
}
$r = $runtimeName();
($r->enter)(static function () use ($r, $workload): void {
    echo match ($workload) {
        'spawn' => timePer(300_000, fn () => tasks($r, 300, 1000, 0)),
        'spawn-wait' => timePer(50_000, fn () => tasks($r, 50, 1000, 1)),
        'timers' => timePer(200_000, fn () => tasks($r, 1, 1000, 200)),
        'ping-1' => timePer(40_000, fn () => pingPong($r, 1, 40_000)),
        'ping-400' => timePer(80_000, fn () => pingPong($r, 400, 200)),
        'channel' => timePer(500_000, fn () => roundTrips($r, 500_000)),
        'fan-in' => timePer(500_000, fn () => fanIn($r, 100, 5000)),
        'parked' => parkedBytes($r, 10_000) . "\n",
    };
});
