--TEST--
A scope's chain of failures is short enough to be freed in a task
--INI--
memory_limit=1G
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/outcome.php';

function failure(int $links): Exception
{
    for ($error = null; $links-- > 0;) {
        $error = new Exception('failed', 0, $error);
    }
    return $error;
}

function failing(int $tasks, Closure $task): Closure
{
    return fn () => Scope::run(function () use ($tasks, $task) {
        for ($i = 0; $i < $tasks; $i++) {
            Scope::spawn($task);
        }
    });
}

$scopes = [
    'many failures of three links' => failing(10_000, fn () => throw failure(3)),
    'few failures of many links' => failing(40, fn () => throw failure(900)),
    'scopes within scopes' => failing(30, failing(1000, fn () => throw failure(1))),
];
foreach ($scopes as $name => $scope) {
    Scope::map([$scope], function (Closure $scope) use ($name) {
        $links = array_map(fn ($link) => $link->getMessage(), chain(caught($scope)));
        echo "$name: ", count($links) > 9000 && count($links) < 10_010 ? 'bounded' : count($links), ', ';
        echo end($links), "\n";
    });
}
?>
--EXPECTF--
many failures of three links: bounded, %d more tasks failed; %s
few failures of many links: bounded, %d more tasks failed; %s
scopes within scopes: bounded, %d more tasks failed; %s
