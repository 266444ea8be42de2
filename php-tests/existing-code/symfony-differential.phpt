--TEST--
Random mixes of Symfony jobs give what some order of running them in turn gives
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Doctrine/ORM', 'Symfony/Bundle/FrameworkBundle');
?>
--FILE--
<?php
use Doctrine\DBAL\Connection;
use Symfony\Component\DependencyInjection\ServiceLocator;
use Symfony\Component\EventDispatcher\EventDispatcher;
use Symfony\Component\HttpFoundation\{Request, RequestStack, Response};
use Symfony\Component\HttpKernel\Controller\ControllerResolver;
use Symfony\Component\HttpKernel\HttpKernel;
use Symfony\Component\Messenger\Handler\HandlersLocator;
use Symfony\Component\Messenger\MessageBus;
use Symfony\Component\Messenger\Middleware\{DispatchAfterCurrentBusMiddleware, HandleMessageMiddleware};
use Symfony\Component\Messenger\Stamp\DispatchAfterCurrentBusStamp;

require __DIR__ . '/../support/symfony-web.php';
require __DIR__ . '/../support/differential.php';
putenv('PACKAGES');
$site = Site::start();

differential($site, new class (dbal($site)) extends Shop {
    private MessageBus $bus;
    private HttpKernel $kernel;
    private RequestStack $requests;
    private ServiceLocator $services;

    public function __construct(private Connection $db)
    {
        $handlers = new HandlersLocator([ArrayObject::class => [fn (ArrayObject $message) => $message[0]()]]);
        $this->bus = new MessageBus([new DispatchAfterCurrentBusMiddleware(), new HandleMessageMiddleware($handlers)]);
        $this->requests = new RequestStack();
        $this->kernel = new HttpKernel(new EventDispatcher(), new ControllerResolver(), $this->requests);
        $this->services = new ServiceLocator(['database' => fn () => after(1, $db)]);
    }

    public function credit(int $user): int
    {
        return $this->services->get('database')->fetchOne("SELECT credit FROM users WHERE id = $user");
    }

    public function setCredit(int $user, int $credit): void
    {
        $this->db->update('users', ['credit' => $credit], ['id' => $user]);
    }

    /** One handler asks for the order, and another stores it after the first has returned. */
    public function order(int $user, string $item): int
    {
        $id = 0;
        $store = new ArrayObject([function () use ($user, $item, &$id) {
            $this->db->insert('orders', ['user_id' => $user, 'item' => $item]);
            $id = (int) $this->db->lastInsertId();
        }]);
        $ask = fn () => after(2, $this->bus->dispatch($store, [new DispatchAfterCurrentBusStamp()]));
        $this->bus->dispatch(new ArrayObject([$ask]));
        return $id;
    }

    public function render(int $user): string
    {
        $ask = fn (string $sql) => $this->db->fetchOne($sql, [$this->requests->getCurrentRequest()->query->get('id')]);
        $request = Request::create("/?id=$user");
        $request->attributes->set('_controller', fn () => new Response(implode(':', [
            after(2, $ask('SELECT name FROM users WHERE id = ?')),
            $ask('SELECT credit FROM users WHERE id = ?'),
            $ask('SELECT COUNT(*) FROM orders WHERE user_id = ?'),
        ])));
        return $this->kernel->handle($request, HttpKernel::SUB_REQUEST)->getContent();
    }

    public function execute(string $sql): void
    {
        $this->db->fetchOne($sql);
    }

    public function begin(bool $nested): void
    {
        $this->db->beginTransaction();
    }

    public function end(bool $commit, bool $nested): void
    {
        $commit ? $this->db->commit() : $this->db->rollBack();
    }

    public function transaction(Closure $body): mixed
    {
        return $this->db->transactional(fn () => $body());
    }

    public function recover(): void
    {
        $this->db->close();
    }
});

/** Steps that set some context and wait, read it, or run further steps in a message, a sub-request or tasks. */
function program(int $depth): array
{
    $kinds = [...Web::CASES, 'read', 'pause', ...($depth > 0 ? ['tasks', 'tasks'] : [])];
    return array_map(fn () => [
        $kind = $kinds[mt_rand(0, count($kinds) - 1)],
        ['a', 'b', 'c'][mt_rand(0, 2)],
        mt_rand(0, 3),
        $depth > 0 && $kind !== 'lazyUser' ? [program($depth - 1), program($depth - 1)] : [[]],
    ], range(0, mt_rand(0, 2)));
}

/** `$spawn` runs each of some programs from the present context, and leaves that as it was. */
function perform(Web $web, array $program, Closure $spawn, array &$seen, string $path = ''): void
{
    foreach ($program as $index => [$kind, $name, $delay, $inner]) {
        $wait = function () use ($web, $kind, $delay, $inner, $spawn, &$seen, $path, $index) {
            after($delay);
            in_array($kind, ['subRequest', 'message']) && perform($web, $inner[0], $spawn, $seen, "$path$index.");
        };
        $seen["$path$index $kind"] = match ($kind) {
            'read' => $web->context(),
            'pause' => $wait(),
            'tasks' => $spawn(array_keys($inner), function ($key) use ($web, $inner, $spawn, &$seen, $path, $index) {
                perform($web, $inner[$key], $spawn, $seen, "$path$index/$key.");
            }),
            default => $web->$kind($wait, $name),
        };
    }
}

// In turn, the context is put back by hand.
$inTurn = function (array $items, Closure $task) use (&$web) {
    return array_map(function ($item) use ($task, $web) {
        $services = [$web->get('tokens'), $web->get('translator'), $web->get('router')->getContext()];
        $switcher = $web->switcher();
        [$token, $locale, $context] = [$services[0]->getToken(), $services[1]->getLocale(), clone $services[2]];
        $switched = $switcher?->getLocale();
        $task($item);
        $switcher?->setLocale($switched);
        $services[0]->setToken($token);
        $services[1]->setLocale($locale);
        (fn () => array_map(fn ($name) => $this->$name = $context->$name, array_keys(get_object_vars($this))))
            ->call($services[2]);
    }, $items);
};
putenv('SITE');
for ($seed = (int) getenv('SEED'), $last = $seed + (getenv('ROUNDS') ?: 12); $seed < $last; $seed++) {
    mt_srand($seed);
    $program = [['tasks', '', 0, array_map(fn () => program(2), range(0, 3))], ['read', '', 0, [[]]]];
    [$expected, $actual] = [[], []];
    perform($web = Web::boot(), $program, $inTurn, $expected);
    perform($web = Web::boot(), $program, fan(...), $actual);
    $expected == $actual || show("differs from in turn with SEED=$seed", compact('expected', 'actual'));
}
echo "users, locales, views and messages are as in turn\n";
?>
--EXPECT--
some order explains every round
users, locales, views and messages are as in turn
