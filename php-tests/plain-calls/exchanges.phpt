--TEST--
A task that writes and then reads a plain socket keeps it until it has its answer
--FILE--
<?php
use Phaenon\Concurrent\Scope;

require __DIR__ . '/../support/plain.php';

/** The connecting end and the accepted end. */
function connection(): array
{
    $listener = stream_socket_server('tcp://127.0.0.1:0');
    return [stream_socket_client('tcp://' . stream_socket_get_name($listener, false)), stream_socket_accept($listener)];
}

function relay($from, $to): void
{
    while (($bytes = fread($from, 8192)) != '') {
        fwrite($to, $bytes);
    }
    stream_socket_shutdown($to, STREAM_SHUT_WR);
}

function answerInTwoLines($socket): void
{
    while ($line = fgets($socket)) {
        fwrite($socket, "head $line");
        usleep(10_000);
        fwrite($socket, "body $line");
    }
    fclose($socket);
}

function ask($socket, string $text): string
{
    fwrite($socket, $text);
    fwrite($socket, "\n");
    fwrite(fopen('php://memory', 'w'), 'a log line in between');
    return trim(fgets($socket)) . ', ' . trim(fgets($socket));
}

[[$client, $front], [$back, $server]] = [connection(), connection()];
show('through a proxy', together(function () use ($client) {
    $answers = Scope::map(['a', 'b', 'c'], fn ($text) => ask($client, $text));
    fclose($client);
    return $answers;
}, function () use ($front, $back) {
    fwrite($back, '');
    Scope::spawn(fn () => relay($front, $back));
    relay($back, $front);
}, fn () => answerInTwoLines($server))[0]);

[$client, $server] = connection();
show('hooked names do not keep a turn', together(
    fn () => [phasync\hooked\fwrite($client, 'one '), phasync\hooked\fgets($client)][1],
    fn () => fwrite($client, "two\n"),
    fn () => fwrite($server, trim(fgets($server)) . "\n"),
));

show('an interrupted question', underDeadline(fn () => ask($client, 'early')));
@fwrite($server, "stale\n");
show('closes the socket', [@fwrite($client, "next\n"), @fgets($client)]);

[$client, $server] = connection();
show('an interrupted prompt', underDeadline(fn () => ask($server, 'name?')));
show('leaves a server its client', [fwrite($server, "too slow\n"), fgets($client), fgets($client)]);
show('an interrupted read', underDeadline(fn () => fgets($client)));
show('leaves the socket open', [fwrite($server, "news\n"), fgets($client)]);
?>
--EXPECT--
through a proxy: ["head a, body a","head b, body b","head c, body c"]
hooked names do not keep a turn: ["one two\n",4,8]
an interrupted question: timed out
closes the socket: [false,false]
an interrupted prompt: timed out
leaves a server its client: [9,"name?\n","too slow\n"]
an interrupted read: timed out
leaves the socket open: [5,"news\n"]
