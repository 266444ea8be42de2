<?php

/** Ends a transaction at every point of its life, and then checks that the connection is as good as new. */

use Phaenon\Concurrent\Scope;

require_once __DIR__ . '/libraries.php';

function waitForEver(): never
{
    while (true) {
        thrown(fn () => Scope::sleep(1));
    }
}

/** Runs all of `$code` in a scope that a hard deadline then ends. */
function unwindAfter(Closure $code): void
{
    thrown(fn () => Scope::run(fn () => [Scope::shield($code), waitForEver()], timeout: 0.01, grace: 0));
}

/**
 * @param Closure(Closure): mixed $transaction runs its argument in one, which may be nested
 * @param Closure(string): mixed $query runs SQL
 * @param ?Closure(): mixed $recover opens the connection again if it was closed, where the library does not
 */
function interruptTransactions(Site $site, Closure $transaction, Closure $query, ?Closure $recover = null): void
{
    $order = fn (string $item) => $query("INSERT INTO orders (item) VALUES ('$item')");
    $work = fn (Closure $inside) => $transaction(function () use ($transaction, $order, $inside) {
        $order('a');
        $transaction(fn () => [$order('b'), $inside()]);
    });
    $fail = fn (Closure $before) => [$before(), throw new DomainException()];
    $cases = [
        'cancelled before it begins' => fn ($cancel) => [$cancel(), $work(fn () => null)],
        'cancelled before it commits' => fn ($cancel) => $transaction(fn () => [$order('a'), $order('b'), $cancel()]),
        'cancelled before an inner commit' => fn ($cancel) => $work($cancel),
        'cancelled before an inner rollback' => fn ($cancel) => $work(fn () => $fail($cancel)),
        'cancelled before it rolls back' => fn ($cancel) => $transaction(fn () => [$order('a'), $fail($cancel)]),
        'cancelled before a savepoint' => fn ($cancel) => $transaction(fn () => [$cancel(), $work(fn () => null)]),
    ];
    $slow = fn () => $work(fn () => $query($site->sleepSql(0.3)));
    $scopes = ['a deadline in a slow query' => fn ($start) => Scope::run(fn () => $start($slow), timeout: 0.05)];
    // The first row fills the server's buffer, so the deadline passes in the middle of the result.
    $halting = "SELECT REPEAT('x', 200000) UNION ALL SELECT CONCAT(({$site->sleepSql(0.3)}))";
    $goOn = fn () => $transaction(fn () => [
        $order('a'),
        thrown(fn () => Scope::run(fn () => $transaction(fn () => $query($halting)), timeout: 0.1)),
        $order('after'),
        throw new DomainException(),
    ]);
    $scopes['a deadline in a nested result'] = fn ($start) => Scope::run(fn () => $start($goOn));
    // A slow answer comes too late for a cancelled call, which then hangs up.
    $ways = ['' => [false, null], ', slowly' => [true, null], ', slowly and hard' => [true, 0.005]];
    foreach ($cases as $name => $case) {
        foreach ($ways as $way => [$isSlow, $grace]) {
            $scopes[$name . $way] = function (Closure $start) use ($site, $case, $isSlow, $grace) {
                $source = new Amp\DeferredCancellation();
                $cancel = fn () => [$isSlow && touch("$site->directory/slow"), $source->cancel(), Scope::cancelled()];
                $body = fn () => $start(fn () => $case($cancel));
                Scope::run($body, cancellation: $source->getCancellation(), grace: $grace);
            };
        }
    }
    foreach ([...range(0.0002, 0.016, 0.0013), 0.1] as $seconds) {
        $scopes["a deadline of $seconds s"] = fn ($start) =>
            Scope::run(fn () => $start(fn () => $work(fn () => Scope::sleep(30))), timeout: $seconds);
        $scopes["a hard deadline of $seconds s"] = fn ($start) =>
            Scope::run(fn () => $start(fn () => $work(waitForEver(...))), timeout: $seconds, grace: 0);
    }
    $places = [
        'the body' => fn ($scope) => $scope(fn ($code) => $code()),
        'a task' => fn ($scope) => $scope(Scope::spawn(...)),
        'an inner body' => fn ($scope) => Scope::run(fn () => $scope(fn ($code) => $code())),
    ];
    $undone = fn () => $transaction(fn () => [$order('undone'), throw new DomainException()]);
    $observer = $site->connect();
    foreach ($scopes as $name => $scope) {
        foreach ($places as $place => $in) {
            thrown(fn () => $in($scope));
            @unlink("$site->directory/slow");
            $recover && $recover();
            $thrown = [thrown($undone), thrown(fn () => [$order('x'), $transaction(fn () => $order('y'))])];
            $stored = $observer->query('DELETE FROM orders WHERE id > 4 RETURNING item')->fetchAll(PDO::FETCH_COLUMN);
            sort($stored);
            if ($thrown[0] !== DomainException::class || !in_array(implode($stored), ['xy', 'abxy'], true)) {
                show("$name, in $place", [$stored, $thrown]);
                return;
            }
        }
    }
    echo "all or nothing, and later writes are right\n";
}
