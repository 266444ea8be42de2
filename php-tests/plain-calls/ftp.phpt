--TEST--
FTP waits cooperatively, and a transfer in steps keeps its connection
--SKIPIF--
<?php
require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\needs('ftp');
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/random.php';
Phaenon\Tests\Random\Client::check('ftp', function ($kind, $client) {
    $large = str_repeat('x', 1 << 20);
    fwrite($source = fopen('php://memory', 'w+'), $large) && rewind($source) && ftp_fput($client, 'large', $source);
    show('in steps', together(function () use ($client, $large) {
        $state = ftp_nb_fget($client, $copy = fopen('php://memory', 'w+'), 'large');
        for (; $state === FTP_MOREDATA; $state = ftp_nb_continue($client)) {
            Scope::sleep(0);
        }
        return [$state, stream_get_contents($copy, offset: 0) === $large];
    }, fn () => ftp_size($client, 'a')));
    show('an error', likeNative(fn () => ftp_delete($client, 'missing')));
});
?>
--EXPECT--
result: native, cooperates
sharing: ["a","b","c"]
overlap: ["a","b"]
deadline: timed out
atomic: timed out
afterwards: ["RuntimeException","new"]
in steps: [[1,true],1]
an error: native, cooperates
killed: RuntimeException
