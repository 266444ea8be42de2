--TEST--
pcntl_waitid() waits cooperatively, and leaves the children of other calls alone
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
function_exists('pcntl_waitid') or die('skip needs pcntl_waitid(), which PHP 8.4 added');
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/plain.php';

$start = fn ($seconds) => pcntl_fork() ?: pcntl_exec('/bin/sh', ['-c', "sleep $seconds; exit 3"]);
$wait = fn ($kind, $id, ...$usage) => [pcntl_waitid($kind, $id, $info, WEXITED, ...$usage), $info['status']];
show('one child', likeNative(fn () => $wait(P_PID, $start(0.05))));
show('with usage', likeNative(fn () => $wait(P_PID, $start(0.05), ...(PHP_VERSION_ID >= 80500 ? [[]] : []))));
show('no child', likeNative(fn () => [pcntl_waitid(P_ALL, 0, $info, WEXITED), pcntl_get_last_error()]));
$child = $start(0.6);
show('deadline', underDeadline(fn () => $wait(P_PID, $child)));
show('any child', together(fn () => $wait(P_ALL, 0), fn () => [exec('sleep 0.02; exit 5', $lines, $code), $code]));
?>
--EXPECTF--
one child: native, cooperates
with usage: native, cooperates
no child: native
deadline: timed out
any child: [[true,3],["",5]]
