<?php

use PHPMailer\PHPMailer\PHPMailer;

return [
    'library' => 'PHPMailer',
    'Takes turns' => [
        'Sending' => function () {
            require_once __DIR__ . '/../siblings.php';
            load('libphp-phpmailer');
            $smtp = Server::smtp();
            $mailer = new PHPMailer(true);
            $mailer->isSMTP();
            [$mailer->Host, $mailer->Port, $mailer->Body] = [$smtp->host, $smtp->port, 'hello'];
            $mailer->setFrom('shop@example.test');
            $mailer->addAddress('a@example.test');
            return runsAlone(fn () => $mailer->send(), true) && $smtp->mail() === ['a: hello'];
        },
    ],
];
