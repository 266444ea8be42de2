--TEST--
A hard deadline that stops running code leaves Laravel and DBAL right about their transactions
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
needs(['pdo_sqlite'], [], array_map(autoloader(...), ['Illuminate', 'Doctrine/DBAL']));
?>
--FILE--
<?php
use Doctrine\DBAL\DriverManager;
use Illuminate\Database\DatabaseTransactionsManager;
use Illuminate\Database\SQLiteConnection;
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/libraries.php';
load('Illuminate', 'Doctrine/DBAL');

/** SQLite in memory never waits, so each deadline stops the loop at another instruction. */
function statesAfterDeadlines(Closure $transaction, Closure $state): array
{
    $loop = function () use ($transaction) {
        while (true) {
            $transaction(fn () => $transaction(fn () => null));
            thrown(fn () => $transaction(fn () => throw new DomainException()));
        }
    };
    thrown(fn () => $transaction(fn () => throw new DomainException()));
    foreach (range(1, 100) as $_) {
        $states[] = json_encode([thrown(fn () => Scope::run($loop, timeout: 0.001, grace: 0)), ...$state()]);
    }
    return array_map(json_decode(...), array_values(array_unique($states)));
}

$pdo = new PDO('sqlite::memory:');
$byHand = fn () => [$pdo->beginTransaction(), $pdo->rollBack()];
show('PDO', statesAfterDeadlines($byHand, fn () => [$pdo->inTransaction()]));

$laravel = new SQLiteConnection(new PDO('sqlite::memory:'), config: ['name' => 'main']);
$laravel->setTransactionManager(new DatabaseTransactionsManager());
show('Laravel', statesAfterDeadlines($laravel->transaction(...), function () use ($laravel) {
    $ranAtOnce = false;
    $laravel->afterCommit(function () use (&$ranAtOnce) {
        $ranAtOnce = true;
    });
    return [$laravel->transactionLevel(), $laravel->getPdo()->inTransaction(), $ranAtOnce];
}));

$dbal = DriverManager::getConnection(['driver' => 'pdo_sqlite', 'memory' => true]);
$dbal->setNestTransactionsWithSavepoints(true);
$state = fn () => [$dbal->getTransactionNestingLevel(), $dbal->getNativeConnection()->inTransaction()];
show('DBAL', statesAfterDeadlines($dbal->transactional(...), $state));

$laravel->setTransactionManager(new class extends DatabaseTransactionsManager {
    public function begin($connection, $level)
    {
        while (true) {
            thrown(time(...));
        }
    }
});
$endless = fn () => $laravel->transaction(fn () => null);
show('a step that never ends', thrown(fn () => Scope::run($endless, timeout: 0.001, grace: 0)));
?>
--EXPECT--
PDO: [["Amp\\CancelledException",false]]
Laravel: [["Amp\\CancelledException",0,false,true]]
DBAL: [["Amp\\CancelledException",0,false]]
a step that never ends: Amp\CancelledException
