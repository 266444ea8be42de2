--TEST--
popen, pclose, proc_open and proc_close are identical to native
--INI--
phaenon.plain_calls=0
--FILE--
<?php

namespace Phaenon\Tests;

require __DIR__ . '/../support/compare.php';

compare([], [
    'waiting to read' => fn ($popen, $fgets, $pclose, $hold)
        => [$fgets($pipe = $popen("$hold; echo a; exit 3", 'r')), $pclose($pipe)],
    'waiting to write' => fn ($popen, $fwrite, $pclose, $hold)
        => [$fwrite($pipe = $popen("$hold; cat >/dev/null", 'w'), payload(300_000)), $pclose($pipe)],
    'waiting in pclose' => fn ($popen, $pclose, $hold) => $pclose($popen("$hold; exit 3", 'r')),
    'waiting in pclose, which sends EOF' => fn ($popen, $pclose, $hold) => $pclose($popen("$hold; cat; exit 4", 'w')),
    'waiting in pclose, which breaks the pipe' => fn ($popen, $pclose, $hold)
        => $pclose($popen("$hold; yes 2>/dev/null; exit 5", 'r')),
    'waiting in pclose while a later child lives' => function ($popen, $pclose, $hold) {
        [$first, $second] = [$popen("cat; $hold", 'w'), $popen('cat', 'w')];
        return [$pclose($first), $pclose($second)];
    },
    'waiting in pclose of a native handle' => fn ($pclose, $hold) => $pclose(popen("$hold; exit 3", 'r')),
    'native pclose' => fn ($popen) => pclose($popen('exit 3', 'r')),
    'non-blocking' => fn ($popen, $fread, $hold) => $fread(non_blocking($popen('sleep 0.05', 'r')), 1),
    'killed' => fn ($popen, $pclose) => $pclose($popen('kill -9 $$', 'r')),
    'metadata' => fn ($popen)
        => array_intersect_key(stream_get_meta_data($popen('true', 'rb')), ['stream_type' => 1, 'mode' => 1]),
    'bad mode' => fn ($popen) => $popen('true', 'rw'),
    'pclose of a file' => fn ($pclose) => $pclose(file_with('')),
    'pclose twice' => fn ($pclose) => $pclose(closed()),
]);
compare([], [
    'waiting in proc_close' => fn ($proc_open, $proc_close, $hold)
        => $proc_close($proc_open("$hold; exit 3", [], $pipes)),
    'waiting in proc_close, which closes the pipes' => fn ($proc_open, $proc_close, $hold)
        => [$proc_close($proc_open("$hold; cat; exit 4", [['pipe', 'r']], $pipes)), $pipes],
    'waiting on each kind of descriptor' => function ($proc_open, $proc_close, $fgets, $hold) {
        $process = $proc_open("$hold; echo a; echo b >&2; echo c >&3; cat", [
            ['pipe', 'r'], ['pipe', 'w'], ['socket'], ['pty'],
        ], $pipes);
        return [$fgets($pipes[3]), $fgets($pipes[2]), $fgets($pipes[1]), $proc_close($process)];
    },
    'waiting for a terminal to hang up' => function ($proc_open, $fread, $hold) {
        $process = $proc_open($hold, [1 => ['pty']], $pipes);
        return $fread($pipes[1], 1);
    },
    'terminated' => function ($proc_open, $proc_close) {
        proc_terminate($process = $proc_open(['sleep', '20'], [], $pipes), 9);
        return $proc_close($process);
    },
    'already reaped, with a status kept since 8.3' => function ($proc_open, $proc_close) {
        $process = $proc_open(['false'], [], $pipes);
        eventually(fn () => !proc_get_status($process)['running']);
        return $proc_close($process) === (PHP_VERSION_ID < 80300 ? -1 : 1);
    },
    'directory and environment' => function ($proc_open, $stream_get_contents) {
        $process = $proc_open('echo $A; pwd', [1 => ['pipe', 'w']], $pipes, '/proc', ['A' => 'b']);
        return $stream_get_contents($pipes[1]);
    },
    'bad descriptor' => fn ($proc_open) => $proc_open('true', [['pigeon']], $pipes),
    'empty command' => fn ($proc_open) => $proc_open([], [], $pipes),
    'proc_close of a stream' => fn ($proc_close) => $proc_close(file_with('')),
]);
?>
--EXPECT--
waiting to read: ["a\n",3]
waiting to write: [300000,0]
waiting in pclose: 3
waiting in pclose, which sends EOF: 4
waiting in pclose, which breaks the pipe: 5
waiting in pclose while a later child lives: [0,0]
waiting in pclose of a native handle: 3
native pclose: 3
non-blocking: ""
killed: 9
metadata: {"stream_type":"STDIO","mode":"rb"}
bad mode: ValueError
pclose of a file: 0
pclose twice: TypeError
waiting in proc_close: 3
waiting in proc_close, which closes the pipes: [4,["resource (closed)"]]
waiting on each kind of descriptor: ["c\r\n","b\n","a\n",0]
waiting for a terminal to hang up: false, warns
terminated: 9
already reaped, with a status kept since 8.3: true
directory and environment: "b\n/proc\n"
bad descriptor: false, warns
empty command: ValueError
proc_close of a stream: TypeError
