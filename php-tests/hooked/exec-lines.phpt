--TEST--
Tasks that exec() into one array all keep their lines
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/plain.php';

foreach (['array' => ['first'], 'unset' => null] as $name => $lines) {
    Scope::map(['a', 'b', 'c'], function ($text) use (&$lines) {
        exec("echo {$text}1; sleep 0.02; echo {$text}2", $lines);
    });
    $groups = explode(' ', preg_replace('/1 /', '1+', implode(' ', $lines)));
    sort($groups);
    show($name, $groups);
}
?>
--EXPECT--
array: ["a1+a2","b1+b2","c1+c2","first"]
unset: ["a1+a2","b1+b2","c1+c2"]
