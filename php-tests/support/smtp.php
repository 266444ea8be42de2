<?php

/** An SMTP server with a process per connection. It appends each message to the file `mail`, as a line of JSON. */

function converse($client): void
{
    fwrite($client, "220 localhost\r\n");
    for ($recipients = null; ($line = fgets($client)) !== false;) {
        $verb = strtoupper(substr($line, 0, 4));
        $reply = '250 OK';
        if ($verb === 'QUIT') {
            fwrite($client, "221 Bye\r\n");
            return;
        } elseif ($verb === 'MAIL' && $recipients === null) {
            $recipients = [];
        } elseif ($verb === 'RCPT' && $recipients !== null) {
            $recipients[] = preg_replace('/.*<|@.*/s', '', $line);
        } elseif ($verb === 'DATA' && $recipients) {
            fwrite($client, "354 Go on\r\n");
            for ($message = ''; !in_array($line = fgets($client), [".\r\n", false], true);) {
                $message .= $line;
            }
            $entry = implode(',', $recipients) . ': ' . trim(explode("\r\n\r\n", $message, 2)[1] ?? '');
            file_put_contents('mail', json_encode($entry) . "\n", FILE_APPEND | LOCK_EX);
            $recipients = null;
        } elseif ($verb === 'RSET') {
            $recipients = null;
        } elseif (!in_array($verb, ['EHLO', 'HELO', 'NOOP'], true)) {
            $reply = '503 Bad sequence of commands';
        }
        usleep(1000);
        fwrite($client, "$reply\r\n");
    }
}

$listener = stream_socket_server($argv[1]);
touch('mail');
pcntl_signal(SIGCHLD, SIG_IGN);
echo "listening\n";
while ($client = stream_socket_accept($listener, -1)) {
    if (pcntl_fork() === 0) {
        fclose($listener);
        converse($client);
        exit;
    }
    fclose($client);
}
