<?php

use Symfony\Component\Cache\Adapter\{ArrayAdapter, FilesystemAdapter};
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\HttpClient\CurlHttpClient;
use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\Lock\LockFactory;
use Symfony\Component\Lock\Store\FlockStore;
use Symfony\Component\Mailer\Transport;
use Symfony\Component\Mime\Email;
use Symfony\Component\Process\Process;

require_once __DIR__ . '/../table.php';

/** Gives the case a new application. */
$case = fn (Closure $body) => function () use ($body): bool {
    require_once __DIR__ . '/../symfony-web.php';
    load(...array_map(fn ($name) => "Symfony/Component/$name", ['HttpClient', 'Lock', 'Mailer', 'Process']));
    return $body(Web::boot());
};
$overlaps = fn (string $method) => $case(fn (Web $web) => overlapping($web->$method(...)));
$own = fn (string $method, string $ofA, string $ofB) => $case(function (Web $web) use ($method, $ofA, $ofB) {
    $before = $web->context();
    return overlapping($web->$method(...), $seen) && $web->context() === $before
        && str_contains($seen['a'], $ofA) && str_contains($seen['b'], $ofB);
});
$files = fn () => new FilesystemAdapter(uniqid(), 0, getenv('APP_DIRECTORY'));

return [
    'library' => 'Symfony 5.4 and 7.4',
    'Overlaps' => [
        'HttpClient' => $case(function () {
            $client = new CurlHttpClient(['no_proxy' => '*']);
            $get = fn ($url) => $client->request('GET', $url)->getContent();
            return meeting(Server::http(), $get) === ['a', 'b', 'c'];
        }),
        'Process' => $case(function () {
            $meet = 'touch $0; for _ in $(seq 2000); do [ -e a -a -e b ] && exit; sleep 0.01; done; exit 1';
            $run = fn ($name) => (new Process(['sh', '-c', $meet, $name], getenv('APP_DIRECTORY')))->run();
            return fan(['a', 'b'], $run) === [0, 0];
        }),
        'message handlers' => $overlaps('message'),
        'sub-requests' => $overlaps('subRequest'),
        'validators' => $overlaps('validation'),
        'cache misses and locks of different keys' => $case(function () use ($files) {
            [$pool, $locks] = [$files(), new LockFactory(new FlockStore(getenv('APP_DIRECTORY')))];
            return overlapping(fn ($wait, $key) => $pool->get($key, fn () => $wait()))
                && overlapping(fn ($wait, $key) => ($lock = $locks->createLock($key))->acquire(true) && $wait());
        }),
    ],
    "Each task's own" => [
        'the request stack' => $own('subRequest', '/de/a ', '/fr/b '),
        'the user' => $own('user', '- a ', '- b '),
        'the locale' => $own('locale', 'hallo', 'salut'),
        "the router's context" => $own('message', 'https://a/', 'https://b/'),
        'the form being rendered, and its theme' => $own('form', 'a A for a A in theme a', 'b B for b B in theme b'),
    ],
    'Takes turns' => [
        'building a service' => $case(function () {
            $container = new ContainerBuilder();
            return !overlapping(function ($wait, $name) use ($container) {
                $container->register($name, ArrayObject::class)->setFactory('call_user_func')
                    ->addArgument(fn () => $wait() ?? new ArrayObject());
                $container->get($name);
            });
        }),
        'requests through the `Kernel`, and fragments' => $case(function (Web $web) {
            $request = fn ($wait) => new Request([], [], ['_controller' => 'pages::page', 'body' => fn () => $wait()]);
            $fragments = new Symfony\Component\HttpKernel\Fragment\InlineFragmentRenderer($web->get('http_kernel'));
            return !overlapping(fn ($wait) => $web->kernel->handle($request($wait), catch: false))
                && !overlapping(fn ($wait) => $fragments->render(
                    new Symfony\Component\HttpKernel\Controller\ControllerReference('pages::page', ['body' => $wait]),
                    Request::create('/'),
                ));
        }),
        'cache misses of one key, or of an `ArrayAdapter`' => $case(function () use ($files) {
            [$pool, $memory] = [$files(), new ArrayAdapter()];
            return !overlapping(fn ($wait, $name) => $pool->get('key', fn () => $wait() ?? $name), $values)
                && $values === ['a' => 'a', 'b' => 'a']
                && !overlapping(fn ($wait, $key) => $memory->get($key, fn () => $wait()));
        }),
        'a shared mail transport' => $case(function () {
            $events = new Symfony\Component\EventDispatcher\EventDispatcher();
            $transport = Transport::fromDsn(Server::smtp()->url('', 'smtp'), $events);
            $events->addListener(Symfony\Component\Mailer\Event\MessageEvent::class, function () use (&$during) {
                $during();
            });
            return !overlapping(function ($wait) use ($transport, &$during) {
                $during = $wait;
                $transport->send((new Email())->from('shop@example.test')->to('ann@example.test')->text('hello'));
            });
        }),
    ],
];
