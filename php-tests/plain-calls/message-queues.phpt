--TEST--
System V message queues wait cooperatively, and a cancellation loses no message
--SKIPIF--
<?php
require __DIR__ . '/../support/servers.php';
needs(['sysvmsg']);
?>
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/plain.php';

$queue = msg_get_queue(0);
msg_set_queue($queue, ['msg_qbytes' => 8]);
$receive = fn () => msg_receive($queue, 0, $type, 100, $text, false) ? "$type $text" : 'failed';
$send = fn ($text) => msg_send($queue, 7, $text, false);

show('deadline', underDeadline($receive));
show('receiver first', together($receive, fn () => $send('one')));
show('a full queue', together(fn () => [$send('12345678'), $send('next')], fn () => [$receive(), $receive()]));
show('sender cancelled', [$send('12345678'), underDeadline(fn () => $send('never')), $receive()]);
$peek = fn () => [msg_receive($queue, 0, $type, 9, $text, false, MSG_IPC_NOWAIT, $code), $code];
show('not waiting', likeNative($peek));
show('removed', together($receive, fn () => msg_remove_queue($queue)));
?>
--EXPECTF--
deadline: timed out
receiver first: ["7 one",true]
a full queue: [[true,true],["7 12345678","7 next"]]
sender cancelled: [true,"timed out","7 12345678"]
not waiting: native
removed: ["failed",true]
