--TEST--
A host may run requests in Fibers of its own, and suspend them
--FILE--
<?php
require __DIR__ . '/../support/request.php';

$drive = function (Closure $page) {
    $fiber = new Fiber(fn () => serve($page, new Host(wait: Fiber::suspend(...))));
    for ($fiber->start(), $suspensions = 0; !$fiber->isTerminated(); $fiber->resume()) {
        $suspensions++;
    }

    return [$fiber->getReturn()->out, $suspensions];
};

echo "-- output is held where the Fiber must not stop\n";
spl_autoload_register(fn ($class) => strlen($class) === 1 && print($class));
say($drive(fn () => [print('a'), print('b')]));
say($drive(fn () => [class_exists('A'), class_exists('B')]));
say($drive(function () {
    new class {
        public function __destruct()
        {
            echo 'destructor,';
        }
    };
    echo 'page';
}));

echo "-- a request is freed when it ends\n";
$drive(function () use (&$weak) {
    $weak = WeakReference::create($_GET['own'] = new stdClass());
    ($inner = new Fiber(fn () => [set_error_handler(fn () => 1), Fiber::suspend()]))->start();
    set_error_handler(fn () => 2);
    $inner->resume();
});
say($weak->get());
?>
--EXPECT--
-- output is held where the Fiber must not stop
["ab",2]
["AB",1]
["destructor,page",1]
-- a request is freed when it ends
null
