--TEST--
exec, shell_exec, system and passthru are identical to native
--INI--
phaenon.plain_calls=0
--FILE--
<?php

namespace Phaenon\Tests;

require __DIR__ . '/../support/compare.php';

$lines = 'printf "a  \n\nb\t\n"';

compare([], [
    'waiting in exec' => function ($exec, $hold) use ($lines) {
        $output = ['kept'];
        return [$exec("echo first; $hold; $lines; exit 3", $output, $status), $output, $status];
    },
    'waiting in shell_exec' => fn ($shell_exec, $hold) => $shell_exec("echo first; $hold; $lines"),
    'waiting in system' => fn ($system, $hold) => [$system("echo first; $hold; $lines; exit 3", $status), $status],
    'waiting in passthru' => fn ($passthru, $hold)
        => [$passthru("echo first; $hold; $lines; exit 3", $status), $status],
    'waiting for the exit after EOF' => fn ($exec, $hold)
        => [$exec("exec >&-; $hold; exit 4", $output, $status), $status],
    'waiting for EOF after the exit' => fn ($shell_exec, $hold) => $shell_exec("($hold; echo late) & echo early"),
    'waiting above 1023' => fn ($shell_exec, $hold) => [low_descriptors(), $shell_exec("$hold; echo a")][1],
    'no output' => fn ($exec, $shell_exec, $system, $passthru)
        => [$exec('true'), $shell_exec('true'), $system('true'), $passthru('true')],
    'much output' => fn ($shell_exec) => $shell_exec('seq 100000'),
    'killed' => fn ($exec) => [$exec('kill -9 $$', $output, $status), $status],
    'not found' => fn ($system) => [$system('/nonexistent 2>/dev/null', $status), $status],
    'environment and directory' => function ($exec) {
        putenv('PHAENON_GREETING=hello');
        chdir('/proc');
        // Valgrind starts the shell under its full path.
        $name = under_valgrind() ? '${0##*/}' : '$0';
        return $exec("echo \$PHAENON_GREETING $name; pwd", $output) ? $output : null;
    },
    'same signal mask and process group' => fn ($shell_exec) => [
        $shell_exec($status = 'exec grep -E "^(Sig(Blk|Ign)|NSpgid)" /proc/self/status') === shell_exec($status),
    ],
    'no extra descriptors' => fn ($shell_exec) => substr_count($shell_exec('exec ls -l /proc/self/fd'), 'anon_inode'),
    'empty command' => fn ($exec) => $exec(''),
    'NUL in the command' => fn ($shell_exec) => $shell_exec("a\0b"),
]);
echo 'children left: ', count(children()), "\n";
?>
--EXPECT--
waiting in exec: ["b",["kept","first","a","","b"],3]
waiting in shell_exec: "first\na  \n\nb\t\n"
waiting in system: ["b",3], prints "first\na  \n\nb\t\n"
waiting in passthru: [null,3], prints "first\na  \n\nb\t\n"
waiting for the exit after EOF: ["",4]
waiting for EOF after the exit: "early\nlate\n"
waiting above 1023: "a\n"
no output: ["",null,"",null]
much output: 588895 bytes, crc 3239055117
killed: ["",9]
not found: ["",127]
environment and directory: ["hello sh","/proc"]
same signal mask and process group: [true]
no extra descriptors: 0
empty command: ValueError
NUL in the command: ValueError
children left: 0
