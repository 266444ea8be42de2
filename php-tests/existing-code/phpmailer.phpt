--TEST--
Each message of a PHPMailer reaches its own recipient, whether or not tasks share the mailer
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
needs(['pcntl'], [], ['libphp-phpmailer/autoload.php']);
?>
--FILE--
<?php
use PHPMailer\PHPMailer\PHPMailer;

require __DIR__ . '/../support/libraries.php';
load('libphp-phpmailer');
$smtp = Server::smtp();

$make = function () use ($smtp) {
    $mailer = new PHPMailer(true);
    $mailer->isSMTP();
    [$mailer->Host, $mailer->Port, $mailer->SMTPKeepAlive] = [$smtp->host, $smtp->port, true];
    $mailer->setFrom('shop@example.test');
    return $mailer;
};
$send = function (PHPMailer $mailer, string $name) {
    $mailer->clearAllRecipients();
    $mailer->addAddress("$name@example.test");
    $mailer->Body = "for $name";
    return $mailer->send();
};
$shared = $make();
show('shared', [fan(['a', 'b', 'c'], fn ($name) => $send($shared, $name)), $smtp->mail()]);

show('one each', [fan(['a', 'b'], fn ($name) => $send($make(), $name)), $smtp->mail()]);
?>
--EXPECT--
shared: [[true,true,true],["a: for a","b: for b","c: for c"]]
one each: [[true,true],["a: for a","b: for b"]]
