--TEST--
After a commit that lost its connection, the packages' next transaction is a real one
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Illuminate', 'GuzzleHttp', 'Doctrine/ORM', 'Symfony/Component/Cache');
?>
--FILE--
<?php
use Illuminate\Support\Facades\DB;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/packages.php';
require __DIR__ . '/../support/laravel.php';
require __DIR__ . '/../support/doctrine.php';
laravel($site = Site::start());
[$laravel, $dbal] = [DB::connection(), dbal($site)];
[$askId, $kill] = $site->driver === 'mysql'
    ? ['SELECT CONNECTION_ID() AS id', 'KILL %d']
    : ['SELECT pg_backend_pid() AS id', 'SELECT pg_terminate_backend(%d, 10000)'];

$libraries = [
    'Laravel' => [$laravel, $laravel->transaction(...), fn ($sql) => (array) $laravel->selectOne($sql)],
    'DBAL' => [$dbal, $dbal->transactional(...), $dbal->fetchAssociative(...)],
];
foreach ($libraries as $name => [$db, $transaction, $row]) {
    $order = fn ($item) => $row("INSERT INTO orders (item) VALUES ('$item') RETURNING id");
    $db->beginTransaction();
    $order('lost');
    $site->connect()->exec(sprintf($kill, $row($askId)['id']));
    $hasFailed = is_string(thrown($db->commit(...)));
    // A version of DBAL that still counts the transaction stays on the dead connection, as it does without the package.
    $undone = fn () => $transaction(fn () => [$order('undone'), throw new DomainException()]);
    $name === 'DBAL' && $db->isTransactionActive() && [thrown($undone), $db->close()];
    $thrown = thrown($undone);
    $transaction(fn () => $order('kept'));
    show($name, [$hasFailed, $thrown, $site->takeOrders()]);

    // No answer comes any more, so rolling back must not need another connection.
    foreach (['a deadline' => null, 'a hard deadline' => 0.01] as $way => $grace) {
        $source = new Amp\DeferredCancellation();
        $work = fn () => $transaction(function () use ($db, $site, $source) {
            method_exists($db, 'afterRollBack') && $db->afterRollBack(fn () => print("taken for a rollback\n"));
            touch("$site->directory/hold");
            $source->cancel();
            Scope::cancelled();
        });
        $error = null;
        try {
            Scope::run($work, cancellation: $source->getCancellation(), grace: $grace);
        } catch (Exception $error) {
            // DBAL 4 throws from a finally block, which takes the place of a hard deadline's unwinding.
            $replacement = $grace ? Doctrine\DBAL\Exception\NoActiveTransaction::class : '';
            while ($error && !$error instanceof Amp\CancelledException && $error::class !== $replacement) {
                $error = $error->getPrevious();
            }
        }
        unlink("$site->directory/hold");
        show("$name, $way in a commit", [$error !== null, thrown($undone), $site->takeOrders()]);
    }
}

$callback = fn ($who) => DB::afterCommit(fn () => show("a later callback of $who", 'runs at once'));
DB::beginTransaction();
$site->connect()->exec(sprintf($kill, DB::selectOne($askId)->id));
together(fn () => [thrown(DB::commit(...)), $callback('the task that committed')]);
$callback('its parent');
?>
--EXPECT--
Laravel: [true,"DomainException",["kept"]]
Laravel, a deadline in a commit: [true,"DomainException",[]]
Laravel, a hard deadline in a commit: [true,"DomainException",[]]
DBAL: [true,"DomainException",["kept"]]
DBAL, a deadline in a commit: [true,"DomainException",[]]
DBAL, a hard deadline in a commit: [true,"DomainException",[]]
a later callback of the task that committed: runs at once
a later callback of its parent: runs at once
