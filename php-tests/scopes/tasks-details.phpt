--TEST--
tasks() gives each task's parent, how long it has waited, and its backtrace
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

function fetchPrices(string $secret): void
{
    sleep(NEVER);
}

[$parent, $child] = Scope::first([
    fn () => Scope::map(['password'], fetchPrices(...)),
    function () {
        Scope::sleep(0.01);
        Scope::sleep(0.1);
        return array_values(array_filter(Scope::tasks(), fn ($task) => $task['state'] === 'waiting'));
    },
]);
report('parents', fn () => [isset($parent['parent']), $child['parent'] === $parent['id']]);
report('waited', fn () => $child['waited'] >= 0.09 && $child['waited'] < 60);
report('backtrace', fn () => [array_column($child['backtrace'], 'function'), $child['backtrace'][0]['line']]);
report('no arguments', fn () => array_column($child['backtrace'], 'args'));
?>
--EXPECT--
parents: [false,true]
waited: true
backtrace: [["sleep","fetchPrices"],9]
no arguments: []
