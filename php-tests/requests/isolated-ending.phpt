--TEST--
An isolated request joins its tasks, and then runs its own exception handler and shutdown functions
--FILE--
<?php
require __DIR__ . '/../support/isolated.php';

use Phaenon\Concurrent\Scope;

register_shutdown_function(fn () => print("worker shuts down\n"));
set_exception_handler($workers = fn () => print("the worker's handler\n"));
$say = fn ($text) => fn () => [pause(), print("$text ")];
$fail = fn ($text) => fn () => [pause(), throw new DomainException($text)];
$handle = fn () => set_exception_handler(fn ($thrown) => $say("handled {$thrown->getMessage()}")());

isolate_together(
    fn () => [register_shutdown_function($say('shutdown')), Scope::spawn($say('task')), print('page '), 7][3],
    fn () => [Scope::spawn($fail('task')), Scope::sleep(60)],
    fn () => [$handle(), register_shutdown_function($say('shutdown')), Scope::spawn($fail('task'))],
    fn () => [$handle(), $fail('page')()],
    fn () => [$handle(), set_exception_handler($say('other')), restore_exception_handler(), $fail('restored')()],
    fn () => [set_exception_handler($fail('handler')), $fail('page')()],
    fn () => [set_exception_handler(fn () => die('exits')), register_shutdown_function($say('!')), $fail('page')()],
    fn () => set_exception_handler(null),
    fn () => [register_shutdown_function(fn () => print(substr(error_get_last()['message'], 0, 30))), $fail('seen')()],
    fn () => register_shutdown_function(fn () => register_shutdown_function($say('added late'))),
    fn () => register_shutdown_function(fn () => Scope::spawn($say('its task'))),
    fn () => register_shutdown_function(fn () => Scope::spawn($fail('its task'))),
    fn () => [register_shutdown_function($fail('shutdown')), register_shutdown_function($say('skipped'))],
    fn () => [register_shutdown_function(fn () => exit), register_shutdown_function($say('skipped'))],
    fn () => !header_register_callback(fn () => Scope::spawn($fail('callback'))),
);
say(set_exception_handler(null) === $workers, error_get_last());

// The server's cancellation is not the page's to handle, and half a page is not finished.
echo Scope::run(fn () => isolate(fn () => [$handle(), Scope::sleep(60)]), timeout: 0.001);

$page = function () use ($handle) {
    $ballast = str_repeat('x', 10000);
    register_shutdown_function(fn () => $ballast);
    set_exception_handler(fn () => $ballast);
    [$handle(), ini_set('precision', 5), ini_set('user_agent', $ballast), date_default_timezone_set('Asia/Tokyo')];
    [setlocale(LC_ALL, 'C.UTF-8'), chdir('/'), set_time_limit(60), getallheaders(), pause(), exit];
};
$measure = function () use ($page) {
    for ($round = 0; $round < 10; $round++) {
        Scope::map(range(1, 20), fn ($n) => isolate($page, superglobals: ['_GET' => [$n]]));
    }
    return [memory_get_usage(), count(scandir('/proc/self/fd'))];
};
[[$heap, $descriptors], [$heapAfter, $descriptorsAfter]] = [$measure(), $measure()];
say($heapAfter - $heap < 1500 ?: $heapAfter - $heap, $descriptorsAfter - $descriptors);
?>
--EXPECTF--
200 [page task shutdown ] 7
500 [] DomainException: task
200 [handled task shutdown ] null
200 [handled page ] null
200 [handled restored ] null
500 [] DomainException: handler
200 [exits! ] null
200 [] null
500 [Uncaught DomainException: seen] DomainException: seen
200 [added late ] null
200 [its task ] null
500 [] DomainException: its task
500 [] DomainException: shutdown
200 [] null
200 [] DomainException: callback
true null
500 [] cut Amp\CancelledException: %s
true 0
worker shuts down
