<?php

namespace Phaenon\Tests\Random;

return new class () extends Client {
    public function needs(): array
    {
        return ['extensions' => ['ftp', 'pcntl'], 'libraries' => ['/usr/lib/python3/dist-packages/pyftpdlib']];
    }

    public function start(): void
    {
        $this->server = \Server::ftp()->withLatency();
    }

    public function connect(): object
    {
        $ftp = self::answer(ftp_connect($this->server->host, $this->server->port));
        self::answer(ftp_login($ftp, 'anonymous', '') && ftp_pasv($ftp, true));
        return $ftp;
    }

    public function repeat(object $client, string $text): string
    {
        self::answer(ftp_fput($client, $text, fopen("data:,$text", 'r')));
        self::answer(ftp_fget($client, $copy = fopen('php://memory', 'w+'), $text));
        return stream_get_contents($copy, offset: 0);
    }
};
