--TEST--
An isolated request is stopped by its own time limit, and by a client that has gone
--INI--
display_errors=0
log_errors=0
--FILE--
<?php
// phpcs:disable PSR1.Methods.CamelCapsMethodName -- sapi() prescribes the names

require __DIR__ . '/../support/isolated.php';

use Phaenon\Concurrent\Scope;

$report = fn () => register_shutdown_function(
    fn () => [pause(), print(connection_status() . ' ' . (error_get_last()['message'] ?? ''))],
);
$stubbornly = fn ($code) => function () use ($code) {
    while (true) {
        try {
            $code();
        } catch (Throwable) {
            echo 'caught';
        }
    }
};
isolate_together(
    fn () => [$report(), set_time_limit(1), $stubbornly(fn () => sleep(60))()],
    fn () => [$report(), ini_set('max_execution_time', 1), Scope::spawn($stubbornly(fn () => sleep(60)))],
    fn () => [set_time_limit(1), register_shutdown_function(fn () => sleep(60))],
    fn () => [set_time_limit(1), set_time_limit(0), usleep(1_100_000), 'lifted'][3],
    fn () => [set_time_limit(1), set_time_limit(60), usleep(1_100_000), ini_get('max_execution_time')][3],
    // Xdebug's stand-in for this function drops its result.
    fn () => set_time_limit(1) || extension_loaded('xdebug'),
    fn () => [usleep(1_100_000), ini_get('max_execution_time')][1],
);
// The worker's own timer, which counts CPU time, would end it here.
echo isolate(fn () => [$report(), set_time_limit(1), $stubbornly(fn () => null)()]);
for ($until = microtime(true) + 0.1; microtime(true) < $until;) {
}

class Leaving extends FinishingHost
{
    public function write($bytes)
    {
        return parent::write($bytes) && !str_contains($bytes, 'last');
    }

    public function connection_aborted()
    {
        return str_contains($this->out, 'aborted');
    }
}
$gone = function ($page) {
    $log = [];
    $host = isolate(function () use ($page, &$log) {
        register_shutdown_function(function () use (&$log) {
            echo 'dropped';
            $log[] = 'shutdown ' . connection_status();
        });
        $page();
        $log[] = 'went on';
    }, new Leaving());
    echo implode(', ', $log), ": $host";
};
$gone(fn () => print('last'));
$gone(fn () => printf('aborted'));
$gone(fn () => together(fn () => sleep(60), $stubbornly(fn () => print('last'))));
$gone(fn () => passthru('echo last; exec sleep 60'));
$gone(fn () => [ignore_user_abort(true), print('last'), print('more'), flush()]);
// Code that is no task of the request must not get its exit.
together(
    function () use ($gone, &$bound) {
        $gone(function () use (&$bound) {
            $bound = \Scope::getCurrent()->bind(fn () => print('last'));
            [pause(), flush()];
        });
    },
    function () use (&$bound) {
        $bound();
        echo "outsider goes on\n";
    },
);
?>
--EXPECT--
500 [2 Maximum execution time of 1 second exceeded] null
500 [2 Maximum execution time of 1 second exceeded] null
500 [] null
200 [] "lifted"
200 [] "60"
200 [] true
200 [] "0"
500 [2 Maximum execution time of 1 second exceeded] null
shutdown 1: 200 [last] cut null
shutdown 1: 200 [aborted] cut null
shutdown 1: 200 [last] cut null
shutdown 1: 200 [last ] cut null
went on, shutdown 1: 200 [last] cut null
outsider goes on
shutdown 1: 200 [last] cut null
