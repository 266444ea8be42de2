--TEST--
Without pidfd_open or threads, children still get their grace and lookups block
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs([], ['strace']);
?>
--FILE--
<?php

namespace Phaenon\Tests;

require __DIR__ . '/../support/faults.php';

/** Runs code in a PHP to which the kernel answers as an old or a confined one would. */
function refusing(string $calls, string $error, string $code): void
{
    $php = substr(php_command(script($code)), strlen('exec '));
    echo shell_exec("strace -qq -o /dev/null -e trace=$calls -e inject=$calls:error=$error $php 2>&1");
}

refusing('pidfd_open', 'ENOSYS', <<<'PHP'
    $note = scratch_path();
    $command = "trap 'echo cleaned up >$note; exit' TERM; echo ready >$note; sleep 600 & wait";
    echo cancel(fn () => exec($command), fn () => eventually(fn () => @file_get_contents($note))), "\n";
    echo file_get_contents($note), count(children()), " children\n";
    echo beside_sibling(fn () => exec('echo done; exec >&-; sleep 0.02')), "\n";
    PHP);

// glibc starts threads with this call.
refusing('clone3', 'EAGAIN', <<<'PHP'
    echo beside_sibling(fn () => gethostbyname('localhost')), "\n";
    echo beside_sibling(fn () => gethostbyname('localhost')), "\n";
    PHP);
?>
--EXPECT--
cancelled
cleaned up
0 children
"done", sibling ran
"127.0.0.1", blocked
"127.0.0.1", blocked
