--TEST--
Random mixes of Symfony jobs give what some order of running them in turn gives
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
$components = ['DependencyInjection', 'HttpKernel', 'Messenger'];
Site::needs('Doctrine/ORM', ...array_map(fn ($name) => "Symfony/Component/$name", $components));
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

require __DIR__ . '/../support/doctrine.php';
require __DIR__ . '/../support/differential.php';
load(...array_map(fn ($name) => "Symfony/Component/$name", ['DependencyInjection', 'HttpKernel', 'Messenger']));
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
?>
--EXPECT--
some order explains every round
