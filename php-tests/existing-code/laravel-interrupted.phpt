--TEST--
A Laravel transaction that is cut off anywhere leaves its connection fit for use
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Illuminate', 'GuzzleHttp');
?>
--FILE--
<?php
use Illuminate\Support\Facades\DB;

require __DIR__ . '/../support/laravel.php';
require __DIR__ . '/../support/interrupted-transactions.php';
laravel($site = Site::start());

interruptTransactions($site, DB::transaction(...), DB::statement(...));

$ran = false;
unwindAfter(function () use (&$ran) {
    DB::beginTransaction();
    DB::afterCommit(function () use (&$ran) {
        $ran = true;
    });
});
DB::transaction(fn () => null);
show('the callback of an unwound transaction ran', $ran);
?>
--EXPECT--
all or nothing, and later writes are right
the callback of an unwound transaction ran: false
