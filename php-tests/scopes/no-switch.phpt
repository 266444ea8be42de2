--TEST--
In a destructor a scope works where PHP allows fiber switches, and spawn() throws where it does not
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/amp.php';
require __DIR__ . '/../support/outcome.php';

new class {
    public function __destruct()
    {
        report('no tasks', fn () => Scope::run(fn () => 'fine'));
        $error = caught(fn () => Scope::run(fn () => Scope::spawn(fn () => null)->await()));
        report('spawn', fn () => PHP_VERSION_ID < 80400 ? $error instanceof FiberError : $error === null);
    }
};
report('next scope', fn () => [Scope::tasks(), Scope::map([1], later(1, 'fine'))]);
register_shutdown_function(fn () => report('at shutdown', fn () => Scope::map([1], later(1, 'fine'))));
?>
--EXPECT--
no tasks: "fine"
spawn: true
next scope: [[],["fine"]]
at shutdown: ["fine"]
