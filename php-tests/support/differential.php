<?php

/**
 * Runs random mixes of jobs as tasks, and looks for an order in which running them in turn gives the same results
 * and tables. SEED and ROUNDS in the environment choose other mixes, or more.
 */

use Amp\CancelledException;
use Phaenon\Concurrent\Scope;

require_once __DIR__ . '/libraries.php';

/** The Site's tables, as a framework reaches them. */
abstract class Shop
{
    abstract public function credit(int $user): int;

    abstract public function setCredit(int $user, int $credit): void;

    /** Returns the new row's id. */
    abstract public function order(int $user, string $item): int;

    /** Returns "name:credit:number of orders". */
    abstract public function render(int $user): string;

    abstract public function execute(string $sql): void;

    abstract public function begin(bool $nested): void;

    abstract public function end(bool $commit, bool $nested): void;

    abstract public function transaction(Closure $body): mixed;

    /** Runs a job's code in its context and by its route, and throws if the context does not hold. */
    public function around(Job $job, Closure $code): mixed
    {
        return $code();
    }

    /** What the framework asks of its user after an interrupted call. */
    public function recover(): void
    {
    }

    final public function byHand(Closure $body, bool $nested = false): mixed
    {
        $this->begin($nested);
        try {
            $result = $body();
        } catch (Throwable $error) {
            $this->end(false, $nested);
            throw $error;
        }
        $this->end(true, $nested);
        return $result;
    }
}

final class Job
{
    private const KINDS = [
        'read', 'write', 'order', 'render', 'closure', 'by hand', 'nested', 'children',
        'late transaction', 'late query',
    ];

    public readonly string $kind;
    public readonly int $user;
    public readonly int $amount;
    public readonly bool $fails;
    public readonly int $delay;
    /** Short enough to fall in any call of a late job, its BEGIN too. */
    public readonly float $timeout;

    public function __construct(public readonly string $item)
    {
        $this->kind = self::KINDS[mt_rand(0, count(self::KINDS) - 1)];
        [$this->user, $this->amount] = [mt_rand(1, 2), mt_rand(1, 99)];
        [$this->fails, $this->delay] = [mt_rand(0, 2) === 0, mt_rand(0, 6)];
        $this->timeout = mt_rand(1, 200) / 10_000;
    }

    /** An order's result is its id, which the caller exchanges for the item in that row. */
    public function run(Shop $shop, Site $site): mixed
    {
        after($this->delay);
        $pay = function (?Closure $meanwhile = null) use ($shop) {
            // On connections of their own, transactions may overlap as those of two requests do, and must lock.
            getenv('PACKAGES') && $shop->execute("SELECT id FROM users WHERE id = $this->user FOR UPDATE");
            $credit = $shop->credit($this->user);
            $meanwhile ? $meanwhile() : after(3);
            $shop->setCredit($this->user, $this->next($credit));
            $shop->order($this->user, $this->item);
            return $this->fails ? throw new DomainException() : $credit;
        };
        $undone = fn () => thrown(fn () => $shop->byHand(function () use ($shop) {
            $shop->order($this->user, after(1, 'undone'));
            throw after(1, new DomainException());
        }, nested: true));
        return match ($this->kind) {
            'read' => $shop->credit($this->user),
            'write' => $shop->setCredit($this->user, $this->amount),
            'order' => $shop->order($this->user, $this->item),
            'render' => $shop->render($this->user),
            'closure' => $shop->transaction($pay),
            'by hand' => $shop->byHand($pay),
            'nested' => $shop->transaction(fn () => $pay($undone)),
            'children' => $shop->byHand(fn () => $pay(fn () => race($undone, $undone))),
            'late transaction' => $this->late($shop, fn () => $shop->transaction(function () use ($shop) {
                $shop->setCredit($this->user, -1);
                sleep(30);
            })),
            'late query' => $this->late($shop, fn () => $shop->execute($site->sleepSql(1))),
        };
    }

    /** What the job returns when it runs alone on these tables, which it updates. */
    public function predict(array &$credits, array &$orders): mixed
    {
        $credit = $credits[$this->user];
        switch ($this->kind) {
            case 'read':
                return $credit;
            case 'write':
                $credits[$this->user] = $this->amount;
                return null;
            case 'order':
                $orders[$this->item] = $this->user;
                return $this->item;
            case 'render':
                return [1 => 'ann', 'bob'][$this->user] . ":$credit:" . count(array_keys($orders, $this->user));
            case 'late transaction':
            case 'late query':
                return 'timed out';
        }
        if ($this->fails) {
            return DomainException::class;
        }
        $credits[$this->user] = $this->next($credit);
        $orders[$this->item] = $this->user;
        return $credit;
    }

    /** No two of these commute, so a lost update shows. */
    private function next(int $credit): int
    {
        return ($credit * 3 + $this->amount) % 10007;
    }

    private function late(Shop $shop, Closure $body): string
    {
        try {
            Scope::run(function () use ($shop, $body) {
                try {
                    $body();
                } finally {
                    $shop->recover();
                }
            }, timeout: $this->timeout);
            return 'in time';
        } catch (Exception $error) {
            while (!$error instanceof CancelledException) {
                $error = $error->getPrevious() ?? throw $error;
            }
            return 'timed out';
        }
    }
}

function someOrderGives(array $jobs, array $results, array $before, array $after): bool
{
    foreach ($jobs as $index => $job) {
        [$credits, $orders] = $before;
        $rest = array_diff_key($jobs, [$index => true]);
        $agrees = $job->predict($credits, $orders) === $results[$index];
        if ($agrees && someOrderGives($rest, $results, [$credits, $orders], $after)) {
            return true;
        }
    }
    return !$jobs && $before == $after;
}

function differential(Site $site, Shop $shop): void
{
    $observer = $site->connect();
    $pairs = fn (string $sql) => $observer->query($sql)->fetchAll(PDO::FETCH_KEY_PAIR);
    $tables = fn () => [$pairs('SELECT id, credit FROM users'), $pairs('SELECT item, user_id FROM orders')];
    $seed = (int) (getenv('SEED') ?: 1);
    for ($round = 0; $round < (getenv('ROUNDS') ?: 25); $round++) {
        mt_srand($seed + $round);
        $jobs = array_map(fn ($index) => new Job("item $round.$index"), range(0, 5));
        $before = $tables();
        $results = fan($jobs, fn (Job $job) => $shop->around($job, fn () => $job->run($shop, $site)));
        $items = $pairs('SELECT id, item FROM orders');
        foreach ($jobs as $index => $job) {
            $results[$index] = $job->kind === 'order' ? $items[$results[$index]] ?? $results[$index] : $results[$index];
        }
        if (!someOrderGives($jobs, $results, $before, $after = $tables())) {
            show('no order explains SEED=' . ($seed + $round), compact('jobs', 'results', 'before', 'after'));
            return;
        }
    }
    echo "some order explains every round\n";
}
