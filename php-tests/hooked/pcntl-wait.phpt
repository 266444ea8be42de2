--TEST--
pcntl_wait and pcntl_waitpid are identical to native
--EXTENSIONS--
pcntl
--INI--
phaenon.plain_calls=0
--FILE--
<?php

namespace Phaenon\Tests;

require __DIR__ . '/../support/compare.php';

$start = function ($command) {
    static $processes = [];
    // proc_get_status() reaps a child that has ended, so the child waits for it.
    $pid = proc_get_status($processes[] = proc_open("read go; $command", [['pipe', 'r']], $pipes))['pid'];
    fclose($pipes[0]);
    return $pid;
};
$wait = function ($function, $command, $target = null, $flags = 0) use ($start) {
    $pid = $start($command);
    $found = $target === 'any' ? $function($status, $flags) : $function($target ?? $pid, $status, $flags);
    if ($found !== $pid || pcntl_wifstopped($status)) {
        proc_close(proc_open("kill -9 $pid", [], $pipes));
        pcntl_waitpid($pid, $ignored);
    }
    return [$found === $pid ? 'the child' : $found, $status];
};

compare([], [
    'waiting for one child' => fn ($pcntl_waitpid, $hold) => $wait($pcntl_waitpid, "$hold; exit 3"),
    'waiting for any child' => fn ($pcntl_waitpid, $hold) => $wait($pcntl_waitpid, "$hold; exit 3", -1),
    'waiting for the group' => fn ($pcntl_waitpid, $hold) => $wait($pcntl_waitpid, "$hold; exit 3", 0),
    'waiting in pcntl_wait' => fn ($pcntl_wait, $hold) => $wait($pcntl_wait, "$hold; exit 3", 'any'),
    'waiting for a kill' => fn ($pcntl_waitpid, $hold) => $wait($pcntl_waitpid, "$hold; kill -9 $$"),
    'waiting for a stop' => fn ($pcntl_waitpid, $hold)
        => $wait($pcntl_waitpid, "$hold; kill -STOP $$", null, WUNTRACED),
    'waiting in pcntl_wait for a stop' => fn ($pcntl_wait, $hold)
        => $wait($pcntl_wait, "$hold; kill -STOP $$", 'any', WUNTRACED),
    'waiting, with resource usage' => fn ($pcntl_waitpid, $pcntl_wait, $hold) => [
        $pcntl_waitpid($start($hold), $status, 0, $usage) > 0 && $usage['ru_maxrss'] > 0,
        $start('sleep 0.05') === $pcntl_wait($status, 0, $usage) && $usage['ru_maxrss'] > 0,
    ],
    'waiting while SIGCHLD is ignored' => function ($pcntl_waitpid, $hold) use ($start) {
        pcntl_signal(SIGCHLD, SIG_IGN);
        $result = [$pcntl_waitpid($start($hold), $status), pcntl_get_last_error()];
        pcntl_signal(SIGCHLD, SIG_DFL);
        return $result;
    },
    'ready' => function ($pcntl_waitpid) use ($start) {
        $pid = $start('exit 3');
        eventually(fn () => !is_running($pid));
        return [$pcntl_waitpid($pid, $status) === $pid, $status];
    },
    'non-blocking' => fn ($pcntl_waitpid) => $wait($pcntl_waitpid, 'exec sleep 20', null, WNOHANG),
    'pcntl_wait, non-blocking' => fn ($pcntl_wait) => $wait($pcntl_wait, 'exec sleep 20', 'any', WNOHANG),
    'no children' => fn ($pcntl_wait) => [$pcntl_wait($status), pcntl_get_last_error()],
    'not a child' => fn ($pcntl_waitpid) => [$pcntl_waitpid(getmypid(), $status), pcntl_get_last_error()],
    'bad flags' => fn ($pcntl_waitpid) => [$pcntl_waitpid(-1, $status, 1 << 20), pcntl_get_last_error()],
]);
?>
--EXPECT--
waiting for one child: ["the child",768]
waiting for any child: ["the child",768]
waiting for the group: ["the child",768]
waiting in pcntl_wait: ["the child",768]
waiting for a kill: ["the child",9]
waiting for a stop: ["the child",4991]
waiting in pcntl_wait for a stop: ["the child",4991]
waiting, with resource usage: [true,true]
waiting while SIGCHLD is ignored: [-1,10]
ready: [true,768]
non-blocking: [0,0]
pcntl_wait, non-blocking: [0,0]
no children: [-1,10]
not a child: [-1,10]
bad flags: [-1,22]
