--TEST--
A lock that a parked task holds is waited for, also from atomic code, and never hangs the process
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['sysvsem', 'pcntl', 'posix']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

use function Phaenon\Tests\{scratch_path, signal_process};

require __DIR__ . '/../support/plain.php';
require __DIR__ . '/../support/processes.php';

$path = scratch_path();
$semaphore = sem_get(0);
$locks = [
    'flock' => function (Closure $body) use ($path) {
        flock($file = fopen($path, 'c'), LOCK_EX);
        return $body();
    },
    'SplFileObject' => function (Closure $body) use ($path) {
        ($file = new SplFileObject($path, 'c'))->flock(LOCK_EX);
        return $body();
    },
    'semaphore' => function (Closure $body) use ($semaphore) {
        sem_acquire($semaphore);
        try {
            return $body();
        } finally {
            sem_release($semaphore);
        }
    },
];
foreach ($locks as $name => $with) {
    $order = '';
    $hold = function (string $letter, float $seconds = 0.01) use ($with, &$order) {
        return $with(function () use ($letter, $seconds, &$order) {
            $order .= $letter;
            Scope::sleep($seconds);
            $order .= $letter;
        });
    };
    together(fn () => $hold('a'), fn () => $hold('b'), fn () => $hold('c'));
    together(fn () => $hold('d'), fn () => Scope::atomic(fn () => $hold('e')));
    show($name, [$order, together(fn () => $hold('f', 0.4), fn () => underDeadline(fn () => $hold('g')))[1]]);

    // A handler that runs in the middle of a wait cannot wait for a task.
    pcntl_async_signals(true);
    [$handled, $pid] = [new Amp\DeferredCancellation(), getmypid()];
    pcntl_signal(SIGUSR1, function () use ($hold, $handled) {
        show('in a signal handler', outcome(fn () => $hold('h'))[0]);
        $handled->cancel();
    });
    thrown(fn () => Scope::run(function () use ($hold, $pid) {
        Scope::spawn(fn () => $hold('i', 30));
        Scope::sleep(0);
        $sender = popen("until sleep 0.05; grep -q 'State:.S' /proc/$pid/status; do :; done; kill -USR1 $pid", 'r');
        Scope::sleep(30);
    }, cancellation: $handled->getCancellation()));
}

// Two processes that block in the kernel pass the semaphore between them.
foreach ([1, 2] as $_) {
    if (!($children[] = pcntl_fork())) {
        while (sem_acquire($semaphore)) {
            usleep(2000);
            sem_release($semaphore);
        }
    }
}
usleep(20_000);
show('among processes', Scope::run(fn () => $locks['semaphore'](fn () => 'acquired'), timeout: 10));
array_map(fn ($child) => signal_process($child, SIGKILL) && pcntl_waitpid($child, $status), $children);
show('removed', together(
    fn () => [sem_acquire($semaphore), Scope::sleep(0.02), sem_remove($semaphore)][2],
    fn () => outcome(fn () => sem_acquire($semaphore)),
));
?>
--EXPECTF--
flock: ["aabbccddee","timed out"]
in a signal handler: Error: flock(): task %d needs a lock that task %d, which waits in %s holds, %s
SplFileObject: ["aabbccddee","timed out"]
in a signal handler: Error: SplFileObject::flock(): task %d needs a lock that task %d, which waits in %s holds, %s
semaphore: ["aabbccddee","timed out"]
in a signal handler: Error: sem_acquire(): task %d needs a lock that task %d, which waits in %s holds, %s
among processes: acquired
removed: [true,[false,["2 sem_acquire(): Failed to acquire key 0x0: %s"]]]
