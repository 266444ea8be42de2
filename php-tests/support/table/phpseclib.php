<?php

return [
    'library' => 'phpseclib',
    'Takes turns' => [
        // Nobody logs in: the exchange of keys is several round trips already.
        'An SSH connection' => function () {
            require_once __DIR__ . '/../siblings.php';
            load($version = stream_resolve_include_path('phpseclib4/autoload.php') ? 'phpseclib4' : 'phpseclib3');
            $relay = Server::ssh()->withLatency();
            $ssh = new ("$version\\Net\\SSH2")($relay->host, $relay->port, 90);
            return runsAlone(fn () => strtok($ssh->getServerPublicHostKey(), ' '), 'ssh-ed25519');
        },
    ],
];
