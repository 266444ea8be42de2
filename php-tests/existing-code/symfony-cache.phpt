--TEST--
A miss in Symfony's cache holds up only the tasks that want the same key
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
Site::needs('Symfony/Component/Cache');
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;
use Symfony\Component\Cache\Adapter\{ArrayAdapter, ChainAdapter, FilesystemAdapter, FilesystemTagAwareAdapter};
use Symfony\Component\Cache\Adapter\{PdoAdapter, ProxyAdapter, TagAwareAdapter, TraceableAdapter};
use Symfony\Component\Cache\LockRegistry;

require __DIR__ . '/../support/libraries.php';
require __DIR__ . '/../support/table.php';
load('Symfony/Component/Cache');
// Debian's autoloader lacks this class, whose name is not ASCII. Old versions do not have it.
$wrapper = stream_resolve_include_path('Symfony/Component/Cache/Traits/ValueWrapper.php');
$wrapper && require_once $wrapper;

$site = Site::start();
(new PdoAdapter($pdo = $site->connect()))->createTable();
$stored = fn () => new PdoAdapter($pdo, uniqid());
$locking = function ($pool) use ($site) {
    // Every key gets the same lock file.
    LockRegistry::setFiles([tempnam($site->directory, 'lock')]);
    $pool->setCallbackWrapper(LockRegistry::compute(...));
    return $pool;
};
$pools = [
    'database' => $stored,
    'files' => fn () => new FilesystemAdapter(uniqid(), 0, $site->directory),
    'tagged files' => fn () => new FilesystemTagAwareAdapter(uniqid(), 0, $site->directory),
    'tags' => fn () => new TagAwareAdapter($stored()),
    'tags in memory' => fn () => new TagAwareAdapter(new ArrayAdapter()),
    'layers' => fn () => new TraceableAdapter(new ProxyAdapter(new ChainAdapter([$stored(), $stored()]), 'proxy')),
    'LockRegistry' => fn () => $locking($stored()),
    'tags and LockRegistry' => fn () => $locking(new TagAwareAdapter($stored())),
    'memory' => fn () => new ArrayAdapter(),
];
foreach ($pools as $kind => $make) {
    [$pool, $computed] = [$make(), 0];
    $overlap = overlapping(fn ($wait, $key) => $pool->get($key, fn () => $wait() ?? "of $key"), $values);
    $same = fan([1, 2, 3], function () use ($pool, &$computed) {
        return $pool->get('same', function () use (&$computed) {
            return after(5, ++$computed);
        });
    });
    show($kind, [$overlap, ...array_values($values), $pool->get('b', fn () => 'not stored'), ...$same]);
}

$pool = null;
show('a pool that a task makes', fan([1, 2], function ($number) use (&$pool, $stored) {
    return ($pool ??= $stored())->get('key', fn () => after(5, $number));
}));
show('the first fails', fan([1, 2, 3], fn ($number) => $pool->get('failing', fn () => match (after(5, $number)) {
    1 => throw new DomainException(),
    default => $number,
})));
show("a callback's tasks", fan([1], fn () => $pool->get('outer', fn () => Scope::map(
    ['outer', 'inner', 'inner'],
    fn ($key) => $pool->get($key, fn () => after(1, $key)),
))));
show('each needs the other', fan([['x', 'y'], ['y', 'x']], fn ($keys) => $pool->get(
    $keys[0],
    fn () => $pool->get(after(2, $keys[1]), fn () => 'computed'),
)));
show('atomic code does not wait', race(
    fn () => $pool->get('busy', fn () => after(1, 'first')),
    fn () => Scope::atomic(fn () => $pool->get('busy', fn () => 'second')),
));
show('a waiter gives up', race(
    function () use ($pool, &$hasGivenUp) {
        return $pool->get('slow', function () use (&$hasGivenUp) {
            while (!$hasGivenUp) {
                after(1);
            }
            return 'first';
        });
    },
    function () use ($pool, &$hasGivenUp) {
        return $hasGivenUp = underDeadline(fn () => $pool->get('slow', fn () => 'second'));
    },
));
?>
--EXPECT--
database: [true,"of a","of b","of b",1,1,1]
files: [true,"of a","of b","of b",1,1,1]
tagged files: [true,"of a","of b","of b",1,1,1]
tags: [true,"of a","of b","of b",1,1,1]
tags in memory: [true,"of a","of b","of b",1,1,1]
layers: [true,"of a","of b","of b",1,1,1]
LockRegistry: [true,"of a","of b","of b",1,1,1]
tags and LockRegistry: [true,"of a","of b","of b",1,1,1]
memory: [false,"of a","of b","of b",1,1,1]
a pool that a task makes: [1,1]
the first fails: ["DomainException",2,2]
a callback's tasks: [["outer","inner","inner"]]
each needs the other: ["computed","computed"]
atomic code does not wait: ["first","second"]
a waiter gives up: ["first","timed out"]
