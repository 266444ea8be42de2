--TEST--
Random mixes of Laravel jobs, users, locales, tenants and views give what some order of running them in turn gives
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Illuminate', 'GuzzleHttp');
?>
--FILE--
<?php
use Illuminate\Support\Facades\{App, Auth, DB};

require __DIR__ . '/../support/laravel.php';
require __DIR__ . '/../support/differential.php';
laravel($site = Site::start());
tenants($site, 'north', 'south');

differential($site, new class extends Shop {
    public function around(Job $job, Closure $code): mixed
    {
        $pick = fn (...$choices) => $choices[mt_rand(0, count($choices) - 1)];
        $wanted = [$pick('web', 'admin'), $pick(1, 2, 3), $pick('de', 'fr', 'nl'), $pick('north', 'south')];
        [$guard, $user, $locale, $tenant] = $wanted;
        $route = $pick('plain', 'queue', 'view');
        Auth::shouldUse($guard);
        Auth::onceUsingId($user);
        App::setLocale($locale);
        DB::setDefaultConnection($tenant);
        Order::create(['item' => after(1, $job->item)]);
        DB::setDefaultConnection('main');

        $call = function () use ($code, &$result, &$error) {
            try {
                $result = $code();
            } catch (DomainException $error) {
            }
        };
        $page = match ($route) {
            'plain' => $call(),
            'queue' => Errand::run($call),
            'view' => trim(view('calls', ['name' => $job->item, 'call' => $call])->render()),
        };
        $hasOrder = fn ($name) => Order::on($name)->where('item', $job->item)->exists();
        $homes = array_filter(['north', 'south'], $hasOrder);
        $found = [Auth::getDefaultDriver(), Auth::id(), app('translator')->getLocale(), ...$homes];
        if ($found !== $wanted || $page !== ($route === 'view' ? $job->item : null)) {
            throw new LogicException(json_encode([$wanted, $found, $page]));
        }
        return $error ? throw $error : $result;
    }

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
        // One query, since a sibling may write between two.
        return trim(view('summary', ['user' => User::withCount('orders')->find($user)])->render());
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
