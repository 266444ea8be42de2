--TEST--
Random mixes of Laravel jobs give what some order of running them in turn gives
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Illuminate', 'GuzzleHttp');
?>
--FILE--
<?php
use Illuminate\Support\Facades\DB;

require __DIR__ . '/../support/laravel.php';
require __DIR__ . '/../support/differential.php';
laravel($site = Site::start());

differential($site, new class extends Shop {
    public function credit(int $user): int
    {
        return User::find($user)->credit;
    }

    public function setCredit(int $user, int $credit): void
    {
        User::find($user)->forceFill(['credit' => $credit])->save();
    }

    public function order(int $user, string $item): int
    {
        return Order::create(['user_id' => $user, 'item' => $item])->id;
    }

    public function render(int $user): string
    {
        return profile(User::find($user));
    }

    public function execute(string $sql): void
    {
        DB::select($sql);
    }

    public function begin(bool $nested): void
    {
        DB::beginTransaction();
    }

    public function end(bool $commit, bool $nested): void
    {
        $commit ? DB::commit() : DB::rollBack();
    }

    public function transaction(Closure $body): mixed
    {
        return DB::transaction(fn () => $body());
    }
});
?>
--EXPECT--
some order explains every round
