<?php

// Ends the process, or seems to, while isolated requests are open.

// phpcs:disable PSR1.Methods.CamelCapsMethodName -- sapi() prescribes the names

require __DIR__ . '/../../support/isolated.php';

use Phaenon\Concurrent\Scope;

$request = fn ($name, $page) => isolate(function () use ($name, $page) {
    register_shutdown_function(fn () => fwrite(STDOUT, "($name shuts down: " . (error_get_last()['type'] ?? 0) . ')'));
    ob_start();
    echo 'half';
    $page();
}, new class ($name) extends FinishingHost {
    public function __construct(private $name)
    {
        parent::__construct();
    }

    public function finish_request()
    {
        echo "[$this->name: {$this->heads[0][0]} $this->out]";
    }
});
$parked = fn () => $request('parked', fn () => Scope::sleep(60));
$beside = fn ($page) => together($parked, fn () => $request('page', $page));
$fatal = fn () => eval('class Twice {} class Twice {}');
$hoard = function () {
    static $hoard;
    while (true) {
        $hoard = [$hoard, str_repeat('x', 100)];
    }
};
$then = fn ($last, $first) => fn () => [register_shutdown_function($last), $first()];

match ($argv[1]) {
    'page exits' => $request('page', fn () => together(fn () => exit(3))),
    'worker exits' => together($parked, fn () => exit(3)),
    'worker exits under the page' => Scope::run(fn () => [Scope::spawn(fn () => exit(3)), $parked()]),
    'signal handler exits' => [
        pcntl_async_signals(true),
        pcntl_signal(SIGUSR1, fn () => exit(3)),
        $beside(fn () => together(fn () => [posix_kill(getmypid(), SIGUSR1), Scope::sleep(60)])),
    ],
    'child exits' => $request('page', fn () => pcntl_fork() ? [pcntl_wait($status), print($status >> 8)] : exit(3)),
    'fatal' => $beside($fatal),
    'fatal in a task' => $beside(fn () => together($fatal)),
    'fatal in shutdown' => $beside($then($fatal, pause(...))),
    'fatal twice' => $beside($then(fn () => eval('class Again {} class Again {}'), $fatal)),
    'fatal, then throw' => $beside($then(fn () => throw new Exception(), $fatal)),
    'fatal, then exit' => $beside($then(fn () => exit(0), $fatal)),
    'fatal, then the worker' => $then(fn () => exit(0), fn () => $beside($fatal))(),
    'fatal, then its buffer' => $beside(fn () => [ob_start(fn () => throw new Exception()), $fatal()]),
    'fatal after its status' => $beside($then(fn () => print(' sorry'), fn () => [http_response_code(503), $fatal()])),
    'memory twice' => [ini_set('memory_limit', '8M'), $beside($then($hoard, $hoard))],
};
echo 'worker goes on';
