--TEST--
Symfony's containers and locators build a service once, and see no false cycle
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
needs(libraries: array_map(autoloader(...), ['Symfony/Component/DependencyInjection', 'Symfony/Component/Config']));
?>
--FILE--
<?php
use Symfony\Component\DependencyInjection\Argument\ServiceClosureArgument;
use Symfony\Component\DependencyInjection\Argument\ServiceLocatorArgument;
use Symfony\Component\DependencyInjection\Argument\TaggedIteratorArgument;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\DependencyInjection\Dumper\PhpDumper;
use Symfony\Component\DependencyInjection\Reference;
use Symfony\Component\DependencyInjection\ServiceLocator;

require __DIR__ . '/../support/libraries.php';
load('Symfony/Component/DependencyInjection', 'Symfony/Component/Config');

class Gateway
{
    public function __construct()
    {
        after(5);
    }
}

class Consumer
{
    public function __construct(public $closure, public $locator, public $tagged)
    {
    }
}

function builder(): ContainerBuilder
{
    $builder = new ContainerBuilder();
    $builder->register('public', Gateway::class)->setPublic(true);
    $builder->register('in_closure', Gateway::class);
    $builder->register('located', Gateway::class);
    $builder->register('tagged', Gateway::class)->addTag('gateway');
    $builder->register('consumer', Consumer::class)->setPublic(true)->setArguments([
        new ServiceClosureArgument(new Reference('in_closure')),
        new ServiceLocatorArgument(['located' => new Reference('located')]),
        new TaggedIteratorArgument('gateway'),
    ]);
    $builder->compile();
    return $builder;
}

function same(Closure $get): array|bool
{
    [$first, $second] = $both = race($get, $get);
    return $first instanceof Gateway && $first === $second ?: $both;
}

eval('?>' . (new PhpDumper(builder()))->dump(['class' => 'Compiled']));
foreach (['builder' => builder(), 'compiled' => new Compiled()] as $kind => $container) {
    $consumer = $container->get('consumer');
    show($kind, [
        'get' => same(fn () => $container->get('public')),
        'closure' => same($consumer->closure),
        'locator' => same(fn () => $consumer->locator->get('located')),
        'tagged' => same(fn () => [...$consumer->tagged][0]),
    ]);
}
$locator = new ServiceLocator(['slow' => fn () => after(5, 'found')]);
show('locator', fan([1, 2], fn () => $locator->get('slow')));
?>
--EXPECT--
builder: {"get":true,"closure":true,"locator":true,"tagged":true}
compiled: {"get":true,"closure":true,"locator":true,"tagged":true}
locator: ["found","found"]
