--TEST--
Symfony's Cache, Mailer, Messenger and kernel serve each task its own
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
$components = ['Cache', 'Mailer', 'Messenger', 'HttpKernel'];
Site::needs(...array_map(fn ($name) => "Symfony/Component/$name", $components));
?>
--FILE--
<?php
use Symfony\Component\Cache\Adapter\PdoAdapter;
use Symfony\Component\Cache\Adapter\TagAwareAdapter;
use Symfony\Component\EventDispatcher\EventDispatcher;
use Symfony\Component\HttpFoundation\{Request, RequestStack, Response};
use Symfony\Component\HttpKernel\Controller\ControllerResolver;
use Symfony\Component\HttpKernel\HttpKernel;
use Symfony\Component\Mailer\{Mailer, Transport};
use Symfony\Component\Messenger\Handler\HandlersLocator;
use Symfony\Component\Messenger\MessageBus;
use Symfony\Component\Messenger\Middleware\{DispatchAfterCurrentBusMiddleware, HandleMessageMiddleware};
use Symfony\Component\Messenger\Stamp\DispatchAfterCurrentBusStamp;
use Symfony\Component\Mime\Email;

require __DIR__ . '/../support/libraries.php';
load(...array_map(fn ($name) => "Symfony/Component/$name", ['Cache', 'Mailer', 'Messenger', 'HttpKernel']));
// Debian's autoloader lacks this class, whose name is not ASCII. Old versions do not have it.
$wrapper = stream_resolve_include_path('Symfony/Component/Cache/Traits/ValueWrapper.php');
$wrapper && require_once $wrapper;

$site = Site::start();
$store = new PdoAdapter($site->connect());
$store->createTable();
$cache = new TagAwareAdapter($store);
$computed = 0;
show('computed once', fan([1, 2, 3], function () use ($cache, &$computed) {
    return $cache->get('token', function () use (&$computed) {
        return after(5, ++$computed);
    });
}));
show('saved', fan(['a', 'b', 'c'], function ($key) use ($cache) {
    $cache->save($cache->getItem($key)->set("of $key")->tag("tag_$key"));
    $key === 'b' && $cache->invalidateTags(['tag_b']);
    return $cache->getItem($key)->get();
}));

$smtp = Server::smtp();
$mailer = new Mailer(Transport::fromDsn($smtp->url('', 'smtp')));
$email = fn ($name) => (new Email())->from('shop@example.test')->to("$name@example.test")->text("for $name");
show('mail', [fan(['a', 'b', 'c'], fn ($name) => $mailer->send($email($name))), $smtp->mail()]);

class Purchase
{
    public function __construct(public string $item)
    {
    }
}

class Receipt extends ArrayObject
{
}

$receipts = [];
$bus = new MessageBus([new DispatchAfterCurrentBusMiddleware(), new HandleMessageMiddleware(new HandlersLocator([
    Purchase::class => [function (Purchase $purchase) use (&$bus) {
        $bus->dispatch(new Receipt([$purchase->item]), [new DispatchAfterCurrentBusStamp()]);
        after(5, $purchase->item) === 'bad' && throw new DomainException();
    }],
    Receipt::class => [function (Receipt $receipt) use (&$receipts) {
        $receipts[] = $receipt[0];
    }],
]))]);
fan(['a', 'bad', 'c'], fn ($item) => $bus->dispatch(new Purchase($item)));
sort($receipts);
show('messages after the current one', $receipts);

$kernel = new HttpKernel(new EventDispatcher(), new ControllerResolver(), $stack = new RequestStack());
show('sub-requests', fan(['/a', '/b', '/c'], function ($path) use ($kernel, $stack) {
    $request = Request::create($path);
    $controller = fn () => new Response(after(3, $stack)->getCurrentRequest()->getPathInfo());
    $request->attributes->set('_controller', $controller);
    return $kernel->handle($request, HttpKernel::SUB_REQUEST)->getContent();
}));
?>
--EXPECT--
computed once: [1,1,1]
saved: ["of a",null,"of c"]
mail: [[null,null,null],["a: for a","b: for b","c: for c"]]
messages after the current one: ["a","c"]
sub-requests: ["/a","/b","/c"]
