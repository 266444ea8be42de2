--TEST--
pcntl_sigwaitinfo() and pcntl_sigtimedwait() wait cooperatively
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['pcntl', 'posix']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/plain.php';

pcntl_sigprocmask(SIG_BLOCK, [SIGUSR1, SIGUSR2]);
$raise = fn ($signal) => fn () => Scope::sleep(0.01) ?? posix_kill(getmypid(), $signal);
$wait = fn ($signal) => fn () => pcntl_sigwaitinfo([$signal], $info) === $signal && $info['signo'] === $signal;
show('two waiters', together($wait(SIGUSR1), $wait(SIGUSR2), $raise(SIGUSR2), $raise(SIGUSR1)));
show('timed', together(fn () => pcntl_sigtimedwait([SIGUSR1], $info, 30) === SIGUSR1, $raise(SIGUSR1)));
show('its own timeout', likeNative(fn () => pcntl_sigtimedwait([SIGUSR1], $info, 0, 20_000_000)));
show('deadline', underDeadline($wait(SIGUSR1)));
posix_kill(getmypid(), SIGUSR1);
show('already pending', together($wait(SIGUSR1)));
?>
--EXPECTF--
two waiters: [true,true,true,true]
timed: [true,true]
its own timeout: native, cooperates
deadline: timed out
already pending: [true]
