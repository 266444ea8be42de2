--TEST--
mail() waits cooperatively for sendmail, and a cancelled one sends no half message
--INI--
sendmail_path="exec sh {PWD}/../support/sendmail"
--FILE--
<?php
use Phaenon\Concurrent\Scope;

use function Phaenon\Tests\scratch_path;

require __DIR__ . '/../support/plain.php';
require __DIR__ . '/../support/processes.php';

putenv('OUTBOX=' . $outbox = scratch_path());
$send = fn ($text) => [mail('ann@example.test', 'Hello', $text), md5_file($outbox)];
$large = str_repeat("a line of text\n", 200_000);
putenv('PAUSE=0.05');
show('small', likeNative(fn () => $send('text')));
show('large', likeNative(fn () => $send($large)));
unlink($outbox);
putenv('PAUSE=30');
show('deadline', [underDeadline(fn () => $send('text')), underDeadline(fn () => $send($large)), file_exists($outbox)]);
putenv('PAUSE=0.01');
putenv('DIES=1');
$lose = fn ($text) => likeNative(fn () => mail('ann@example.test', 'Hello', $text));
show('killed', [$lose('text'), $lose($large), file_exists($outbox)]);
putenv('DIES');
putenv('OUTBOX=/nonexistent/outbox');
show('failure', likeNative(fn () => mail('ann@example.test', 'Hello', 'text')));
?>
--EXPECTF--
small: native, cooperates
large: native, cooperates
deadline: ["timed out","timed out",false]
killed: ["native, cooperates","native, cooperates",false]
failure: native, cooperates
