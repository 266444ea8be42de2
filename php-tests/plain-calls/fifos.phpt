--TEST--
Opening a FIFO waits for its other end, and SplFileObject for its lines
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['posix']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

use function Phaenon\Tests\scratch_path;

require __DIR__ . '/../support/plain.php';
require __DIR__ . '/../support/processes.php';

posix_mkfifo($path = scratch_path(), 0600);
show('no writer', underDeadline(fn () => fopen($path, 'r')));
show('no reader', underDeadline(fn () => fopen($path, 'w')));
show('reader first', together(fn () => file_get_contents($path), fn () => file_put_contents($path, 'text')));
show('writer first', together(fn () => file_put_contents($path, 'text'), fn () => file_get_contents($path)));
show('an empty write', together(fn () => file_get_contents($path), fn () => fclose(fopen($path, 'w'))));

[$file, $writer] = together(fn () => new SplFileObject($path), fn () => fopen($path, 'w'));
show('blocking', stream_get_meta_data($writer)['blocked']);
$reads = ['fgets' => $file->fgets(...), 'current' => $file->current(...)];
$reads['fgetcsv'] = fn () => $file->fgetcsv(escape: '');
foreach ($reads as $method => $read) {
    $file->next();
    fwrite($writer, 'half ');
    $first = underDeadline($read);
    show($method, [$first, together($read, fn () => fwrite($writer, "whole\n"))[0]]);
}
show('two readers', together($file->fgets(...), $file->fgets(...), fn () => fwrite($writer, "a\nb\n")));
?>
--EXPECTF--
no writer: timed out
no reader: timed out
reader first: ["text",4]
writer first: [4,"text"]
an empty write: ["",true]
blocking: true
fgets: ["timed out","half whole\n"]
current: ["timed out","half whole\n"]
fgetcsv: ["timed out",["half whole"]]
two readers: ["a\n","b\n",4]
