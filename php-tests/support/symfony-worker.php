<?php

/** Runs `messenger:consume` as a process, stock and concurrent, on Redis or on a Site's database. */

use Symfony\Component\Messenger\Transport\TransportInterface;

use function Phaenon\Tests\eventually;
use function Phaenon\Tests\php_command;

require_once __DIR__ . '/symfony-console.php';

final class Console
{
    private $process;
    private string $log;

    public function __construct(string ...$arguments)
    {
        $this->log = tempnam(getenv('APP_DIRECTORY'), 'log');
        $command = php_command(__DIR__ . '/symfony-console.php', ...$arguments);
        $this->process = proc_open($command, [['null'], ['file', $this->log, 'a'], ['file', $this->log, 'a']], $pipes);
        register_shutdown_function(fn () => $this->signal(SIGKILL));
    }

    public function signal(int $signal): void
    {
        is_resource($this->process) && proc_terminate($this->process, $signal);
    }

    public function end(): string
    {
        eventually(function () use (&$status) {
            return !($status = proc_get_status($this->process))['running'];
        });
        $status['running'] && $this->signal(SIGKILL);
        proc_close($this->process);
        return match (true) {
            $status['running'] => 'hung: ' . $this->output(),
            $status['signaled'] => 'killed',
            default => $status['exitcode'] === 0 ? 'exit 0' : 'failed',
        };
    }

    public function output(): string
    {
        return file_get_contents($this->log);
    }
}

final class Queue
{
    private object $services;
    private ?Server $redis = null;
    public ?Site $site = null;
    private Server $relay;

    /** Workers reach the server through a relay, which can go away as the server would. */
    public function __construct(string $kind)
    {
        // A transport's destructor needs its server.
        register_shutdown_function(fn () => [$this->services->reset(), gc_collect_cycles()]);
        if ($kind === 'redis') {
            $this->redis = Server::redis();
            putenv('TRANSPORT=' . $this->redis->url('/work?delete_after_ack=1', 'redis'));
            putenv('FAILURE_TRANSPORT=' . $this->redis->url('/failed?delete_after_ack=1', 'redis'));
        } else {
            $this->site = Site::start($kind);
            // On PostgreSQL the stock worker can miss a notification, and then waits that long.
            putenv('TRANSPORT=doctrine://default?queue_name=work&check_delayed_interval=100');
            putenv('FAILURE_TRANSPORT=doctrine://default?queue_name=failed');
        }
        putenv('APP_DIRECTORY=' . ($this->redis ?? $this->site)->directory);
        ($kernel = messengerKernel())->boot();
        $this->services = $kernel->getContainer();
        array_map(fn ($name) => $this->services->get($name)->setup(), ['public_work', 'public_failed']);
        $this->services->get('public_bus');
        $this->comeBack();
    }

    /** Starts a new journal. */
    public function send(string ...$names): void
    {
        file_put_contents(getenv('APP_DIRECTORY') . '/journal', '');
        $this->add(...$names);
    }

    public function add(string ...$names): void
    {
        foreach ($names as $name) {
            $message = str_starts_with($name, 'part') ? new Part($name) : new Work($name);
            $this->services->get('public_bus')->dispatch($message);
        }
    }

    public function consume(int $concurrency, string ...$options): Console
    {
        $concurrency > 1 && $options[] = "--concurrency=$concurrency";
        return new Console('messenger:consume', 'work', '--sleep=0.02', ...$options);
    }

    /** Removes the messages of a transport, in hand or not, and says how many there were. */
    public function take(string $name): int
    {
        if ($this->site) {
            return $this->site->connect()->exec("DELETE FROM messenger_messages WHERE queue_name = '$name'");
        }
        $redis = $this->redis->phpredis();
        $ids = array_keys($redis->xRange($name, '-', '+'));
        $ids && $redis->xAck($name, 'symfony', $ids);
        return $ids ? $redis->xDel($name, $ids) : 0;
    }

    /** What the handlers have committed. */
    public function orders(): ?array
    {
        return $this->site?->takeOrders();
    }

    public function goAway(): void
    {
        $this->relay->kill();
    }

    /** The database's redeliver_timeout has passed by then. */
    public function comeBack(): void
    {
        $server = $this->redis ?? $this->site;
        $this->relay = Closure::bind(static function () use ($server) {
            $addresses = [($relay = new Server())->url('', 'tcp'), "tcp://$server->host:$server->port"];
            return $relay->start('listening', [PHP_BINARY, '-n', __DIR__ . '/latency.php', ...$addresses]);
        }, null, Server::class)();
        if ($this->site) {
            putenv("DATABASE_PORT={$this->relay->port}");
            $long = "delivered_at = '2001-01-01' WHERE delivered_at IS NOT NULL";
            $this->site->connect()->exec("UPDATE messenger_messages SET $long");
        } else {
            putenv('TRANSPORT=' . $this->relay->url('/work?delete_after_ack=1', 'redis'));
        }
    }
}

function sorted(array $lines): array
{
    sort($lines);
    return $lines;
}

function until(string $start, int $count = 1): void
{
    eventually(fn () => count(journal($start)) >= $count) || show("no $count of '$start' in", journal());
}

/** Prints what `$run($concurrency)` gives on the stock worker, and what it gives on ours if that differs. */
function likeStock(string $what, Closure $run): void
{
    [$stock, $ours] = [$run(1), $run(20)];
    show($what, $ours === $stock ? $stock : compact('stock', 'ours'));
}

function checkMessages(Queue $queue): void
{
    $refused = $queue->consume(1, '--concurrency=many');
    show('bad option', [$refused->end(), str_contains($refused->output(), 'must be a positive integer')]);

    $queue->send();
    // Redis is to look for pending messages while those are in hand.
    $dsn = getenv('TRANSPORT');
    putenv("TRANSPORT=$dsn" . (str_starts_with($dsn, 'redis') ? '&claim_interval=1' : ''));
    $worker = $queue->consume(20, '--limit=25');
    putenv("TRANSPORT=$dsn");
    until('idle', 2);
    $queue->add(...array_map(fn ($number) => "meet-20-$number", range(1, 25)));
    $end = $worker->end();
    $inside = $most = 0;
    foreach (journal() as $line) {
        $most = max($most, $inside += ['begin' => 1, 'end' => -1][strtok($line, ' ')] ?? 0);
    }
    show('twenty at once', [$end, $most, count(journal('end ')), journal('alone'), journal('reset under')]);
    $queue->orders();

    likeStock('retries, failures and events', function (int $concurrency) use ($queue, &$events) {
        $queue->send('ok', 'flaky', 'bad', 'fatal', 'parent');
        $end = $queue->consume($concurrency, '--limit=10')->end();
        $events[] = [sorted(journal('event ')), $queue->orders()];
        return [$end, implode(' ', sorted(journal('end '))), $queue->take('work'), $queue->take('failed')];
    });
    show('the same events and rows', $events[0] === $events[1] ? count($events[0][0]) : $events);

    likeStock('resets between messages', function (int $concurrency) use ($queue) {
        $queue->send('ok-1');
        $worker = $queue->consume($concurrency, '--limit=2');
        until('reset');
        $queue->add('ok-2');
        $end = $worker->end();
        return [$end, implode(' ', preg_filter('/^(end|reset)\b.*/', '$1', journal()))];
    });
    $queue->send(...array_map(fn ($number) => "chain-$number", range(1, 102)));
    $end = $queue->consume(2, '--limit=102')->end();
    $isReset = array_search('reset', journal()) < array_search('begin chain-102', journal());
    show('resets of a busy worker', [$end, $isReset, journal('reset under')]);

    likeStock('batches', function (int $concurrency) use ($queue) {
        $queue->send('part-1', 'part-bad', 'part-3', 'part-4', 'part-5', 'part-6');
        $end = $queue->consume($concurrency, '--limit=5')->end();
        return [$end, journal('batch '), count(journal('event handled')), $queue->take('work'), $queue->take('failed')];
    });
}

function checkStops(Queue $queue): void
{
    $limits = ['--limit=2' => ['ok-1', 'ok-2', 'ok-3'], '--failure-limit=2' => ['fatal-1', 'fatal-2']];
    $limits += ['--memory-limit=1K' => ['ok'], '--time-limit=1' => ['ok'], '--no-reset' => ['stop']];
    foreach ($limits as $option => $names) {
        likeStock($option, function (int $concurrency) use ($queue, $option, $names) {
            $queue->send(...$names);
            $end = $queue->consume($concurrency, $option)->end();
            $queue->take('failed');
            return [$end, sorted(journal('begin ')), journal('reset') !== [], $queue->take('work')];
        });
    }
    $stops = ['SIGTERM' => fn ($worker) => $worker->signal(SIGTERM)];
    $stops['messenger:stop-workers'] = fn () => (new Console('messenger:stop-workers'))->end();
    foreach ($stops as $how => $stop) {
        likeStock($how, function (int $concurrency) use ($queue, $stop) {
            $queue->send(...array_map(fn ($number) => "held-$number", range(0, $concurrency)));
            $worker = $queue->consume($concurrency);
            until('begin ', $concurrency);
            $stop($worker);
            note('release');
            $end = $worker->end();
            return [$end, count(journal('end ')) / $concurrency, count(journal('event stopped')), $queue->take('work')];
        });
    }
}

/** A message is repeated only if its handler had begun and it could not be acknowledged. */
function checkCrashes(Queue $queue): void
{
    $crashes = ['killed' => fn ($worker) => $worker->signal(SIGKILL), 'server away' => $queue->goAway(...)];
    foreach ($crashes as $how => $crash) {
        likeStock($how, function (int $concurrency) use ($queue, $crash) {
            $held = array_map(fn ($number) => "held-$number", range(1, $concurrency));
            $queue->send(...['ok-before', ...$held, 'ok-after']);
            $worker = $queue->consume($concurrency);
            until('begin held', $concurrency);
            $crash($worker);
            note('release');
            $end = $worker->end();
            $finished = count(journal('end held')) / $concurrency;
            $queue->comeBack();
            $next = $queue->consume($concurrency, '--limit=' . $concurrency + 1)->end();
            return [
                $end, $finished, $next, $queue->take('work'), $queue->take('failed'),
                sorted(journal('begin ')) === sorted([...$held, ...$held, 'ok-before', 'ok-after']) ?: journal(),
            ];
        });
    }
}
